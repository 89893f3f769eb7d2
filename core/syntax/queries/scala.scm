; Scala. README.md says what each capture means.

[(comment) (block_comment)] @comment
[(string) (interpolated_string) (character_literal)] @string
(interpolation) @code

; An import's path has no node of its own: @prefix gathers its segments.
(package_clause name: (_) @package @ignore)
(import_declaration) @ignore
(import_declaration path: (identifier) @prefix . ".")
(import_declaration path: (identifier) @path @import .)
(import_declaration (namespace_selectors (identifier) @path @import))
[(arrow_renamed_identifier name: (_) @path alias: (_) @alias) (as_renamed_identifier name: (_) @path alias: (_) @alias)] @import
(namespace_wildcard) @wildcard @import

; Declarations

(annotation name: (_) @inner) @decorator @same
([(class_definition (modifiers (access_modifier) @_access)) (object_definition (modifiers (access_modifier) @_access))
  (function_definition (modifiers (access_modifier) @_access)) (val_definition (modifiers (access_modifier) @_access))
  (var_definition (modifiers (access_modifier) @_access))] @private (#eq? @_access "private"))

(class_definition name: (_) @name class_parameters: (_)? @parameters body: (_)? @body) @declare.class
(trait_definition name: (_) @name body: (_)? @body) @declare.trait
[(object_definition name: (_) @name body: (_)? @body) (package_object name: (_) @name body: (_)? @body)] @declare.object
(given_definition name: (_) @name body: (_)? @body) @declare.object
(enum_definition name: (_) @name body: (_)? @body) @declare.enum
(enum_case_definitions) @wrapper
[(simple_enum_case name: (_) @name) (full_enum_case name: (_) @name)] @declare.variant
(extension_definition (parameters . (parameter type: (_) @owner @impl_for)) body: _ @body) @declare.impl
(type_definition name: (_) @name type: (_)? @type) @declare.type
(function_definition name: (_) @name (parameters)? @parameters return_type: (_)? @type body: (_) @body @value) @declare.function
(function_declaration name: (_) @name (parameters)? @parameters return_type: (_)? @type) @declare.function
(val_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @declare.constant
(var_definition pattern: (identifier) @name type: (_)? @type value: (_) @value) @declare.variable
(template_body [
  (val_definition pattern: (identifier) @name type: (_)? @type value: (_) @value)
  (var_definition pattern: (identifier) @name type: (_)? @type value: (_) @value)
  (val_declaration name: (_) @name type: (_) @type)
  (var_declaration name: (_) @name type: (_) @type)
] @declare.field)
(class_parameter name: (_) @name type: (_)? @type) @declare.field
(call_expression
  function: (call_expression function: (identifier) @_runner arguments: (arguments . (string) @name))
  arguments: (_) @body
  (#any-of? @_runner "test" "it" "property")) @declare.test

(extends_clause type: [(type_identifier) (generic_type) (stable_type_identifier)] @extends)
(extends_clause type: (compound_type (_) @extends))

; Locals

[
  (function_definition) (function_declaration) (extension_definition) (lambda_expression) (block) (indented_block)
  (case_clause) (for_expression)
] @scope
[(parameter name: (_) @parameter type: (_)? @type) (binding name: (_) @parameter type: (_)? @type) (class_parameter name: (_) @parameter)]
(lambda_expression parameters: (identifier) @parameter)
(val_definition pattern: [(tuple_pattern) (case_class_pattern)] @local)
(enumerator . (_) @local "<-" . (_) @elements)
(case_clause pattern: (_) @local (#not-match? @local "^[A-Z`]\\w*$"))
([(tuple_pattern (_) @part) (case_class_pattern pattern: (_) @part) (typed_pattern pattern: (_) @part)] (#not-match? @part "^[A-Z`]\\w*$"))

; Uses

(identifier) @identifier
(type_identifier) @type_name
((identifier) @this (#eq? @this "this"))
((identifier) @super (#eq? @super "super"))
(type_parameters name: (_) @ignore)
(field_expression value: (_) @object field: (_) @member) @access
[(stable_identifier . (_) @object . (identifier) @member) (stable_type_identifier . (_) @object . (type_identifier) @member)] @access
(call_expression function: (_) @callee) @call
(infix_expression left: (_) @object operator: (identifier) @member @callee) @call
(instance_expression . [(type_identifier) (generic_type) (stable_type_identifier)] @callee) @construct
[(generic_type type: (_) @inner) (generic_function function: (_) @inner) (parenthesized_expression (_) @inner)] @same
