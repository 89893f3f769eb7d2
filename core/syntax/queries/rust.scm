; Rust. README.md says what each capture means.

[(line_comment) (block_comment)] @comment
[(line_comment inner: (_)) (block_comment inner: (_))] @standalone
[(string_literal) (raw_string_literal) (char_literal)] @string

; Imports

[(use_declaration) (extern_crate_declaration) (visibility_modifier) (lifetime) (label)] @ignore
(use_declaration (visibility_modifier)) @reexport
(scoped_use_list path: (_) @prefix (#set! @prefix "::"))
[(use_declaration argument: [(identifier) (scoped_identifier)] @path @import) (use_list [(identifier) (scoped_identifier) (self)] @path @import)]
(use_as_clause path: (_) @path alias: (_) @alias) @import
(use_wildcard (_)? @module) @wildcard @import
(extern_crate_declaration (visibility_modifier)? @reexport name: (_) @path alias: (_)? @alias) @import

; Declarations

(attribute_item (attribute . (_) @inner)) @decorator @same
[
  (function_item (visibility_modifier)) (function_signature_item (visibility_modifier)) (struct_item (visibility_modifier))
  (union_item (visibility_modifier)) (enum_item (visibility_modifier)) (trait_item (visibility_modifier))
  (type_item (visibility_modifier)) (const_item (visibility_modifier)) (static_item (visibility_modifier))
  (mod_item (visibility_modifier)) (field_declaration (visibility_modifier)) (impl_item) (enum_variant) (macro_definition)
] @public
[(trait_item body: (_ (_) @public)) (impl_item trait: (_) body: (_ (_) @public))]

(function_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @declare.function
(function_signature_item name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @declare.function
[(struct_item name: (_) @name body: (field_declaration_list)? @body) (union_item name: (_) @name body: (_) @body)] @declare.struct
(field_declaration name: (_) @name type: (_) @type) @declare.field
(enum_item name: (_) @name body: (_) @body) @declare.enum
(enum_variant name: (_) @name body: (field_declaration_list)? @body) @declare.variant
(trait_item name: (_) @name body: (_) @body) @declare.trait
(trait_item bounds: (trait_bounds (_) @extends))
(impl_item trait: (_)? @implements type: (_) @owner @impl_for body: (_)? @body) @declare.impl
[(type_item name: (_) @name type: (_) @type) (associated_type name: (_) @name)] @declare.type
(const_item name: (_) @name type: (_) @type value: (_)? @value) @declare.constant
(static_item name: (_) @name type: (_) @type value: (_)? @value) @declare.variable
(mod_item name: (_) @name body: (_)? @body) @declare.module
(macro_definition name: (_) @name . ["{" "(" "["] @body) @declare.macro

(expression_statement (macro_invocation)) @wrapper
(declaration_list (macro_invocation) . (empty_statement) @trailer)
(macro_invocation (token_tree . ["(" "{" "["] . (identifier) @name . ["," ")" ":" "=>"])) @declare.invocation @top_level

; Items that a macro call holds, as in `proptest! { #[test] fn … }` or `lazy_static! { static ref … }`.
(token_tree "#" @decorator . (token_tree . "[") @decorator)
(token_tree ["pub" "async" "unsafe"] @leader)
(token_tree "fn" @declare.function . (identifier) @name [(token_tree . "{") @body ";" @end])
(token_tree "struct" @declare.struct . (identifier) @name [(token_tree . "{") @body ";" @end])
(token_tree "enum" @declare.enum . (identifier) @name (token_tree . "{") @body)
(token_tree "trait" @declare.trait . (identifier) @name (token_tree . "{") @body)
(token_tree "static" @declare.variable @top_level . (identifier)? . (identifier) @name . ":" ";" @end)

; Locals. A capitalised name in a pattern is a constant or a variant.

[
  (function_item) (function_signature_item) (function_type) (closure_expression) (block) (match_arm) (for_expression)
  (if_expression) (while_expression)
] @scope

(self_parameter (self) @parameter)
(parameter pattern: (_) @parameter type: (_) @type)
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern) (mut_pattern) (struct_pattern) (tuple_struct_pattern)] @parameter)
(let_declaration pattern: (_) @local type: (_)? @type value: (_)? @value)
(let_condition pattern: (_) @local value: (_) @value (#not-match? @local "^[A-Z]\\w*$"))
(for_expression pattern: (_) @local value: (_) @elements)
(match_pattern . (_) @local (#not-match? @local "^[A-Z]\\w*$"))
([
  (tuple_pattern (_) @part) (slice_pattern (_) @part) (or_pattern (_) @part) (ref_pattern (_) @part)
  (mut_pattern (_) @part .) (reference_pattern (_) @part .) (captured_pattern (_) @part)
  (tuple_struct_pattern type: (_) (_) @part) (struct_pattern (field_pattern) @part)
  (field_pattern [name: (shorthand_field_identifier) pattern: (_)] @part)
 ] (#not-match? @part "^[A-Z]\\w*$"))

; Uses

(identifier) @identifier
(type_identifier) @type_name
(self) @this
([(identifier) (type_identifier)] @this (#eq? @this "Self"))
[(crate) (super)] @identifier
(type_parameter name: (_) @ignore)
(field_expression value: (_) @object field: (field_identifier) @member) @access
[(scoped_identifier path: (_)? @object @unshadowed name: (_) @member) (scoped_type_identifier path: (_)? @object @unshadowed name: (_) @member)] @access
(call_expression function: (_) @callee) @call
(struct_expression name: (_) @callee) @construct
(struct_expression name: (_) @object body: (_ (field_initializer field: (field_identifier) @member)))
(macro_invocation macro: (_) @callee @unshadowed) @macro

; A macro's arguments are bare tokens, so their shape is read from their neighbours.
(token_tree (_) @object . ["." "::"] . (identifier) @member)
(token_tree (identifier) @callee . (token_tree . "(") @call)
(token_tree (identifier) @callee @unshadowed . "!" . (token_tree) @macro)

[
  (reference_type type: (_) @inner)
  (pointer_type type: (_) @inner)
  (generic_type type: (_) @inner)
  (generic_type_with_turbofish type: (_) @inner)
  (generic_function function: (_) @inner)
  (dynamic_type trait: (_) @inner)
  (abstract_type trait: (_) @inner)
  (bounded_type . (_) @inner)
  (bracketed_type (_) @inner)
  (qualified_type type: (_) @inner)
  (reference_expression value: (_) @inner)
  (unary_expression "*" (_) @inner)
  (parenthesized_expression (_) @inner)
  (await_expression (_) @inner)
  (try_expression (_) @inner)
  (type_cast_expression type: (_) @inner)
] @same
