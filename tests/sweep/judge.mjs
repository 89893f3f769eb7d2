// Compares Pillion's reply to one operation with what the checker found after it.
import { wordPattern } from "./operations.mjs";

const GAP = /partly checked|not checked|unconfirmed|may be incomplete/;

export const FAULTS = {
  silent: "broken under a clean verdict",
  missed: "errors missing without a stated gap",
  broke: "broken by an edit that must keep the build",
  failsTests: "tests fail after an edit that must keep the meaning",
  stillUsed: "a use remains after `no use remains`",
  notUndone: "not undone by revert",
  crashed: "an internal error",
};

/** The errors that the baseline lacks. Lines move, so an old error is known by its file, its message and then its line's text. */
export function newErrors(baseline, errors, { renamed, moved }) {
  const home = (path) => (moved && path === moved[1] ? moved[0] : asBefore(path ?? ""));
  const asBefore = (text = "") => (renamed?.[0] ? text.replaceAll(renamed[1], () => renamed[0]) : text);
  const loose = ({ path, message }) => `${home(path)} ${asBefore(message)}`;
  const strict = (error) => `${loose(error)} ${asBefore(error.source)}`;
  const old = [...baseline];
  const isNewBy = (key) => (error) => {
    const index = old.findIndex((other) => key(other) === key(error));
    if (index >= 0) old.splice(index, 1);
    return index < 0;
  };
  return errors.filter(isNewBy(strict)).filter(isNewBy(loose));
}

/** `errors` are the checker's new ones. */
export function judge({ call, reply, errors, slack }) {
  const { introduced = [], present = [] } = reply.data.diagnostics ?? {};
  const reported = [...introduced, ...present];
  const saysBroken = reported.some(({ severity }) => severity === "error");
  const isReported = ({ path, line }) => (path ? reported.some((it) => it.path === path && Math.abs(it.line - line) <= slack) : saysBroken);
  const missed = errors.filter((error) => !isReported(error));

  const statesGap = GAP.test(reply.text.split("\n")[0]);
  const isBroken = errors.length > 0;
  const isSilent = isBroken && !statesGap && !saysBroken && missed.length === errors.length;
  // Deleting what nobody uses can still break a build, as by leaving an import unused.
  const brokeUnused = isBroken && call.deleted !== undefined && /no use of \S+ remains/.test(reply.text);
  const holds = {
    silent: isSilent,
    missed: !isSilent && !statesGap && missed.length > 0,
    // What a change of signature lists as left is the caller's to mend.
    broke: isBroken && call.keepsBuild && !/\d+ (use|declaration)s? left/.test(reply.text.split("\n")[0]),
    stillUsed: brokeUnused && errors.some(({ source }) => new RegExp(wordPattern(call.deleted)).test(source)),
  };
  const isFalseAlarm = !isBroken && introduced.some(({ severity }) => severity === "error");
  return { faults: Object.keys(holds).filter((fault) => holds[fault]), missed, statesGap, isBroken, brokeUnused, isFalseAlarm };
}
