//! Real editors through the proxy, Pillion's own language server, and agents' edits to editors' buffers.

mod buffers;
mod hosted;
mod neovim;
mod own_server;
mod stand_in;
mod terminal;

const GO: &str = "
    //- go.mod
    module example.com/shop

    go 1.21
    //- price.go
    package shop

    func Price(count int) int { return count * 3 }
    //- cart.go
    package shop

    func Total() int {
    \treturn Price(2)
    }
    //- report/report.go
    package report

    import \"example.com/shop\"

    var Sample = shop.Price(1)
";
