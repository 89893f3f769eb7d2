; JSX. A lower-case tag is an HTML element, not a use.

(jsx_text) @string
(jsx_closing_element) @ignore
[(jsx_opening_element name: (_) @callee) (jsx_self_closing_element name: (_) @callee)] @construct
([(jsx_opening_element name: (identifier) @ignore) (jsx_self_closing_element name: (identifier) @ignore)] (#match? @ignore "^[a-z]"))
