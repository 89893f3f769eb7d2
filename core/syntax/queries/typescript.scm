; TypeScript, after ecmascript.scm, whose declarations are repeated here where they can have a type.

(import_require_clause (identifier) @alias source: (_) @module) @import

(ambient_declaration) @wrapper @public
[(interface_body (_) @public) (object_type (_) @public) (enum_body (_) @public)]
[(interface_body [";" ","] @trailer) (object_type [";" ","] @trailer)]
([(method_definition (accessibility_modifier) @_access) (public_field_definition (accessibility_modifier) @_access)
  (required_parameter (accessibility_modifier) @_access)] @private (#eq? @_access "private"))
(public_field_definition name: (private_property_identifier)) @private

(variable_declarator name: (identifier) @name type: (_) @type value: (_)? @value) @declare.variable
(lexical_declaration "const" (variable_declarator name: (identifier) @name type: (_) @type value: (_)? @value) @declare.constant)
[
  (function_declaration name: (_) @name parameters: (_) @parameters return_type: (_) @type body: (_) @body)
  (function_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type)
] @declare.function
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function [parameter: (_) parameters: (_)] @parameters return_type: (_)? @type body: (_) @body @value)
    (function_expression parameters: (_) @parameters return_type: (_)? @type body: (_) @body)
  ]) @declare.function

(abstract_class_declaration name: (_) @name body: (_) @body) @declare.class
(interface_declaration name: (_) @name body: (_) @body) @declare.interface
(type_alias_declaration name: (_) @name value: (_) @type) @declare.type
(type_alias_declaration name: (_) @name value: (object_type) @body) @declare.type
(enum_declaration name: (_) @name body: (_) @body) @declare.enum
(enum_body [name: (_) @name (enum_assignment name: (_) @name)] @declare.variant)
[(internal_module name: (_) @name body: (_) @body @not_scope) (module name: (_) @name body: (_)? @body @not_scope)] @declare.module
(ambient_declaration (statement_block) @not_scope)

(method_definition name: (_) @name parameters: (_) @parameters return_type: (_) @type body: (_) @body) @declare.method
(class_body (method_definition name: (_) @name parameters: (_) @parameters body: (_) @body (#eq? @name "constructor")) @declare.constructor)
(abstract_method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @declare.method
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @declare.field
(public_field_definition
  name: (_) @name
  value: [
    (arrow_function [parameter: (_) parameters: (_)] @parameters return_type: (_)? @type body: (_) @body)
    (function_expression parameters: (_) @parameters return_type: (_)? @type body: (_) @body)
  ]) @declare.method
(class_body (method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @declare.method)
(interface_body [
  (method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @declare.method
  (property_signature name: (_) @name type: (_)? @type) @declare.field
])
(type_alias_declaration value: (object_type [
  (method_signature name: (_) @name parameters: (_) @parameters return_type: (_)? @type) @declare.method
  (property_signature name: (_) @name type: (_)? @type) @declare.field
]))
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @declare.field @public
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @declare.field @public

(extends_clause value: (_) @extends)
(extends_type_clause type: (_) @extends)
(implements_clause (_) @implements)

[
  (function_signature) (method_signature) (abstract_method_signature) (call_signature) (construct_signature)
  (function_type) (constructor_type) (index_signature)
] @scope
[
  (required_parameter pattern: (_) @parameter type: (_)? @type)
  (optional_parameter pattern: (_) @parameter type: (_)? @type)
]
(index_signature name: (_) @local)

(type_identifier) @type_name
(this_type) @this
(type_parameter name: (_) @ignore)
(nested_type_identifier module: (_) @object name: (_) @member) @access
(nested_identifier object: (_) @object property: (_) @member) @access
[
  (type_annotation (_) @inner)
  (generic_type name: (_) @inner)
  (parenthesized_type (_) @inner)
  (non_null_expression (_) @inner)
  (satisfies_expression . (_) @inner)
  (as_expression (_) @inner .)
  (instantiation_expression . (_) @inner)
] @same
(union_type . (_) @inner . (_) @_absent . (#any-of? @_absent "undefined" "null")) @same
