//! Reads LLVM's raw profiles and a binary's coverage map, so that no llvm-profdata of the compiler's version is needed.
//!
//! The layouts are those of InstrProfData.inc and of LLVM's "Code Coverage Mapping Format", for 64-bit little-endian targets.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use md5::{Digest, Md5};
use object::{Object, ObjectSection};

const MAGIC: u64 = 0xff6c_7072_6f66_7281;

/// Where each function begins, by the hash of its name.
pub type Places = HashMap<u64, (String, i64)>;

pub fn places(binary: &[u8]) -> Option<Places> {
    let file = object::File::parse(binary).ok()?;
    let section =
        |names: [&str; 2]| Some(Bytes(names.iter().find_map(|name| file.section_by_name(name))?.data().ok()?));
    let (mut maps, mut tables) = (section(["__llvm_covmap", ".lcovmap"])?, HashMap::new());
    while let Some([_, length, ..]) = maps.numbers::<4>(4) {
        let table = maps.take(length)?;
        tables.insert(
            u64::from_le_bytes(Md5::digest(table)[..8].try_into().ok()?),
            file_names(Bytes(table)).unwrap_or_default(),
        );
        maps.take(length.wrapping_neg() % 8);
    }
    let (mut functions, mut places) = (section(["__llvm_covfun", ".lcovfun"])?, Places::new());
    while let Some([name]) = functions.numbers(8) {
        let ([length], [_, table]) = (functions.numbers(4)?, functions.numbers(8)?);
        let mapping = Bytes(functions.take(length)?);
        functions.take((28 + length).wrapping_neg() % 8);
        places.extend(tables.get(&table).and_then(|names| first_place(mapping, names)).map(|place| (name, place)));
    }
    Some(places)
}

/// The hashes of the names of the functions that ran. None for a version that is not known.
pub fn executed(profile: &[u8]) -> Option<Vec<u64>> {
    let mut bytes = Bytes(profile);
    let [MAGIC, version, ids, records, padding, counters, _] = bytes.numbers(8)? else { return None };
    // How many words of the header stand before the counters' address and after it, and a record's size.
    let (before, after, size) = match version as u32 {
        8 => (1, 2, 48),
        9 => (3, 3, 64),
        10 => (3, 5, 64),
        _ => return None,
    };
    bytes.take(before * 8)?;
    let [start] = bytes.numbers(8)?;
    bytes.take(after * 8 + ids)?;
    let records = bytes.take(records.checked_mul(size)?)?.chunks(size as usize);
    bytes.take(padding)?;
    let counters = bytes.take(counters.checked_mul(8)?)?;
    let mut names = Vec::new();
    for (index, record) in (0..).zip(records) {
        let [name, _, relative] = Bytes(record).numbers(8)?;
        let [count] = Bytes(&record[if size == 48 { 40 } else { 48 }..]).numbers(4)?;
        let offset = relative.wrapping_sub(start).wrapping_add(index * size) as usize;
        names.extend(counters.get(offset..)?.get(..count as usize * 8)?.iter().any(|byte| *byte != 0).then_some(name));
    }
    Some(names)
}

/// The first is the folder that the others start from.
fn file_names(mut table: Bytes) -> Option<Vec<String>> {
    let (count, _, packed_length) = (table.leb()?, table.leb()?, table.leb()?);
    let mut plain = Vec::new();
    if packed_length > 0 {
        flate2::read::ZlibDecoder::new(table.0).read_to_end(&mut plain).ok()?;
    }
    let mut table = Bytes(if packed_length > 0 { &plain } else { table.0 });
    let name = |_| table.leb().and_then(|length| table.take(length)).map(String::from_utf8_lossy);
    let names: Vec<_> = (0..count).map(name).collect::<Option<_>>()?;
    Some(names.iter().map(|name| Path::new(&*names[0]).join(&**name).to_string_lossy().into_owned()).collect())
}

fn first_place(mut mapping: Bytes, names: &[String]) -> Option<(String, i64)> {
    let files: Vec<u64> = (0..mapping.leb()?).map(|_| mapping.leb()).collect::<Option<_>>()?;
    // Each expression has two operands. Then come the number of regions, and the first one's counter.
    for _ in 0..mapping.leb()? * 2 + 2 {
        mapping.leb()?;
    }
    Some((names.get(*files.first()? as usize)?.clone(), mapping.leb()? as i64))
}

struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    fn numbers<const COUNT: usize>(&mut self, width: u64) -> Option<[u64; COUNT]> {
        let mut fields = self.take(width * COUNT as u64)?.chunks(width as usize);
        let mut number = || fields.next().into_iter().flatten().rfold(0, |number, byte| number << 8 | u64::from(*byte));
        Some(std::array::from_fn(|_| number()))
    }

    fn leb(&mut self) -> Option<u64> {
        let length = self.0.iter().position(|byte| *byte < 0x80)? + 1;
        Some(self.take(length as u64)?.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    }
}
