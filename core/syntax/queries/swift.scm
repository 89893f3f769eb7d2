; Swift. README.md says what each capture means. The grammar's fields overlap, so patterns go by kind and position.

[(comment) (multiline_comment)] @comment
[(line_string_literal) (multi_line_string_literal) (raw_string_literal)] @string
(interpolated_expression) @code

(import_declaration (identifier) @module) @import @wildcard @ignore

; Declarations

(attribute . (user_type) @inner) @decorator @same
([(source_file (_ (modifiers (visibility_modifier) @_access)) @private) (class_body (_ (modifiers (visibility_modifier) @_access)) @private)]
 (#any-of? @_access "private" "fileprivate"))

(class_declaration ["class" "actor"] . (type_identifier) @name body: (_) @body) @declare.class
(class_declaration "struct" . (type_identifier) @name body: (_) @body) @declare.struct
(class_declaration "enum" . (type_identifier) @name body: (_) @body) @declare.enum
(class_declaration "extension" . (_) @owner @impl_for body: (_) @body) @declare.impl
(protocol_declaration name: (_) @name body: (_) @body) @declare.interface
(enum_entry name: (simple_identifier) @name) @declare.variant
[(typealias_declaration "typealias" . (_) @name) (associatedtype_declaration "associatedtype" . (_) @name)] @declare.type
[
  (function_declaration "func" . _ @name "(" @parameters "->"? . [(user_type) (optional_type)]? @type body: (_) @body)
  (protocol_function_declaration "func" . _ @name "(" @parameters)
] @declare.function
(init_declaration "init" @name "(" @parameters body: (_)? @body) @declare.constructor
(deinit_declaration "deinit" @name body: (_) @body) @declare.method
(subscript_declaration "subscript" @name "(" @parameters (computed_property)? @body) @declare.method
(property_declaration (pattern . (simple_identifier) @name .) (type_annotation)? @type value: (_)? @value) @declare.variable
[
  (class_body (property_declaration (pattern . (simple_identifier) @name .) (type_annotation)? @type value: (_)? @value (computed_property)? @body) @declare.field)
  (enum_class_body (property_declaration (pattern . (simple_identifier) @name .) (type_annotation)? @type value: (_)? @value (computed_property)? @body) @declare.field)
  (protocol_property_declaration (pattern (simple_identifier) @name) (type_annotation)? @type) @declare.field
]

(inheritance_specifier (user_type) @extends)

; Locals

[
  (function_declaration) (protocol_function_declaration) (init_declaration) (subscript_declaration) (lambda_literal)
  (statements) (for_statement)
] @scope
[(parameter (simple_identifier) @parameter . ":" [(user_type) (optional_type)]? @type) (lambda_parameter (simple_identifier) @parameter)]
(for_statement item: (pattern (simple_identifier) @local) collection: (_) @elements)
[(if_statement bound_identifier: (_) @local . "=" . (_) @value) (guard_statement bound_identifier: (_) @local . "=" . (_) @value)]

; Uses

(simple_identifier) @identifier
(type_identifier) @type_name
(self_expression) @this
(super_expression) @super
[(value_argument_label) @ignore (parameter external_name: (_) @ignore) (type_parameter . (type_identifier) @ignore)]
(navigation_expression . (_) @object (navigation_suffix (simple_identifier) @member)) @access
(prefix_expression "." . (simple_identifier) @member) @access
(user_type (type_identifier) @object . (type_identifier) @member)
(call_expression . (_) @callee) @call
(constructor_expression . (user_type) @callee) @construct
[
  (user_type (type_identifier) @inner)
  (optional_type . (_) @inner)
  (type_annotation (_) @inner .)
  (try_expression (_) @inner .)
  (await_expression (_) @inner .)
] @same
