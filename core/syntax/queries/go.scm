; Go. README.md says what each capture means.

(comment) @comment
((comment) @directive (#match? @directive "^//(go:|export )"))
; An example ends in comments that hold its expected output.
(function_declaration
  name: (_) @_name
  body: (block [(comment) @directive (statement_list (comment) @directive)])
  (#match? @_name "^Example"))
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string

; Package and imports

(package_clause (package_identifier) @package) @ignore
(import_spec name: (package_identifier)? @alias path: (_) @module) @import @ignore
(import_spec name: (blank_identifier) @alias path: (_) @module) @import
(import_spec name: (dot) @wildcard path: (_) @module) @import

; Declarations

(function_declaration name: (_) @name parameters: (_) @parameters result: (_)? @type body: (_)? @body) @declare.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner @impl_for))
  name: (_) @name parameters: (_) @parameters result: (_)? @type body: (_)? @body) @declare.method
(method_elem name: (_) @name parameters: (_) @parameters result: (_)? @type) @declare.method

(type_alias name: (_) @name type: (_) @type) @declare.type
(type_spec name: (_) @name type: (_) @type) @declare.type
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @declare.struct
(type_spec name: (_) @name type: (interface_type "{" @body)) @declare.interface
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @declare.field)))
(field_declaration name: (_) @ignore)
(field_declaration !name type: (_) @embeds)
(interface_type (type_elem . (_) @embeds .))

(const_spec name: (identifier) @name type: (_)? @type) @declare.constant
(var_spec name: (identifier) @name type: (_)? @type) @declare.variable
(var_spec . name: (identifier) @name !type value: (expression_list . (_) @value)) @declare.variable

(type_declaration "type" . [(type_spec) (type_alias)]) @wrapper
(const_declaration "const" . (const_spec)) @wrapper
(var_declaration (var_spec)) @wrapper

; Locals

[
  (function_declaration) (method_declaration) (method_elem) (func_literal) (function_type) (block) (if_statement)
  (for_statement) (expression_switch_statement) (type_switch_statement) (expression_case) (type_case) (default_case)
  (communication_case)
] @scope

(parameter_declaration name: (_) @parameter type: (_) @type)
(variadic_parameter_declaration name: (_) @parameter)
(type_parameter_declaration name: (_) @ignore)
(short_var_declaration left: (expression_list (identifier) @local) right: (_) @value)
(short_var_declaration left: (expression_list . (identifier) @local) right: (expression_list . (_) @value))
(range_clause left: (expression_list (identifier) @local) ":=" right: (_))
(range_clause left: (expression_list (_) . (identifier) @local) ":=" right: (_) @elements)
(receive_statement left: (expression_list (identifier) @local) ":=")
(type_switch_statement alias: (expression_list (identifier) @local))

; Uses

[(identifier) (package_identifier)] @identifier
(type_identifier) @type_name
(selector_expression operand: (_) @object field: (_) @member) @access
(qualified_type package: (_) @object @unshadowed name: (_) @member) @access
(call_expression function: (_) @callee) @call
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @callee) @construct
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type)] @object
  body: (literal_value (keyed_element key: (literal_element (identifier) @member))))

[
  (pointer_type (_) @inner)
  (parenthesized_type (_) @inner)
  (parenthesized_expression (_) @inner)
  (generic_type type: (_) @inner)
  (unary_expression operator: ["&" "*"] operand: (_) @inner)
  (type_assertion_expression type: (_) @inner)
  (type_conversion_expression type: (_) @inner)
  (type_instantiation_expression type: (_) @inner)
  (parameter_list . (parameter_declaration type: (_) @inner))
] @same
(call_expression function: (identifier) @_new arguments: (argument_list . (_) @inner) (#eq? @_new "new")) @same
