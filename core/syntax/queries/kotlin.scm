; Kotlin. README.md says what each capture means. The grammar has almost no fields, so patterns go by position.

[(line_comment) (multiline_comment)] @comment
[(string_literal) (character_literal)] @string
[(interpolated_expression) (interpolated_identifier)] @code

(package_header (identifier) @package) @ignore
(import_header (identifier) @path (import_alias (_) @alias)?) @import @ignore
(import_header (identifier) @module (wildcard_import) @wildcard) @import

; Declarations

(annotation [(user_type) (constructor_invocation)] @inner) @decorator @same
([
  (class_declaration (modifiers (visibility_modifier) @_access)) (object_declaration (modifiers (visibility_modifier) @_access))
  (function_declaration (modifiers (visibility_modifier) @_access)) (property_declaration (modifiers (visibility_modifier) @_access))
  (class_parameter (modifiers (visibility_modifier) @_access)) (type_alias (modifiers (visibility_modifier) @_access))
 ] @private (#eq? @_access "private"))
; An accessor on a line of its own is parsed as a sibling of its property.
[(getter) (setter)] @trailer

(class_declaration (type_identifier) @name (primary_constructor)? @parameters (class_body)? @body) @declare.class
(class_declaration "interface" (type_identifier) @name (class_body)? @body) @declare.interface
(class_declaration "enum" (type_identifier) @name (enum_class_body)? @body) @declare.enum
(enum_entry (simple_identifier) @name (class_body)? @body) @declare.variant
(object_declaration (type_identifier) @name (class_body)? @body) @declare.object
(companion_object (type_identifier) @name (class_body)? @body) @declare.object
(companion_object "object" @name . [(class_body) @body ":"] (#set! @name "Companion")) @declare.object
(object_literal (class_body) @body (#set! @name "<anonymous>")) @declare.object
; The grammar can take an object's body for a trailing lambda.
(call_expression . (object_literal) (call_suffix (annotated_lambda) @body) (#set! @name "<anonymous>")) @declare.object
(type_alias (type_identifier) @name "=" . (_) @type) @declare.type

(function_declaration
  (simple_identifier) @name (function_value_parameters) @parameters
  . [(user_type) (nullable_type) (function_type) (parenthesized_type)]? @type
  (function_body "="? . (_)? @value)? @body) @declare.function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters "{"? @body) @declare.constructor
(anonymous_initializer "init" @name "{" @body) @declare.hook

(property_declaration (variable_declaration (simple_identifier) @name (_)? @type) "="? . (_)? @value) @declare.variable
(property_declaration
  (modifiers (property_modifier)) (variable_declaration (simple_identifier) @name (_)? @type) "="? . (_)? @value) @declare.constant
[
  (class_body (property_declaration (variable_declaration (simple_identifier) @name (_)? @type) "="? . (_)? @value) @declare.field)
  (enum_class_body (property_declaration (variable_declaration (simple_identifier) @name (_)? @type) "="? . (_)? @value) @declare.field)
  (class_parameter (binding_pattern_kind) (simple_identifier) @name . (_) @type) @declare.field
]

(delegation_specifier [(user_type) @extends (constructor_invocation (user_type) @extends) (explicit_delegation . (_) @extends)])
[(function_declaration receiver: (_) @impl_for) (source_file (property_declaration receiver: (_) @impl_for))]

; Locals. A class is the scope of its constructor's plain parameters.

[
  (class_declaration) (function_declaration) (secondary_constructor) (anonymous_function) (lambda_literal) (statements)
  (for_statement) (catch_block) (when_expression) (setter) (function_type)
] @scope

[(parameter (simple_identifier) @parameter (_) @type .) (parameter_with_optional_type (simple_identifier) @parameter (_)? @type)]
(class_parameter (simple_identifier) @parameter . (_) @type)
(lambda_parameters (variable_declaration (simple_identifier) @parameter (_)? @type))
(multi_variable_declaration (variable_declaration (simple_identifier) @local (_)? @type))
(for_statement (variable_declaration (simple_identifier) @local (_)? @type) . (_) @elements)
(when_subject (variable_declaration (simple_identifier) @local (_)? @type) . (_) @value)
(catch_block (simple_identifier) @local . (_) @type)
(assignment (directly_assignable_expression . (simple_identifier) @target .) "=" . (_) @value)

; Uses

[(simple_identifier) (interpolated_identifier)] @identifier
(type_identifier) @type_name
(this_expression) @this
(super_expression) @super
[(type_parameter (type_identifier) @ignore) (value_argument (simple_identifier) @ignore . "=") (this_expression (_) @ignore)]
(navigation_expression . (_) @object (navigation_suffix (simple_identifier) @member)) @access
(directly_assignable_expression (_) @object . (navigation_suffix (simple_identifier) @member))
(user_type (type_identifier) @object . (type_identifier) @member)
(callable_reference (type_identifier) @object @either (simple_identifier) @member)
(call_expression . (_) @callee) @call
; `f(x) { … }` is one call, though it is parsed as two.
(call_expression . (call_expression) @inner (call_suffix . (annotated_lambda))) @same
(infix_expression . (_) @object . (simple_identifier) @member @callee . (_)) @call
(constructor_invocation (user_type) @callee) @construct
[
  (user_type (type_identifier) @inner)
  (nullable_type . (_) @inner)
  (receiver_type (_) @inner .)
  (parenthesized_type (_) @inner)
  (parenthesized_expression (_) @inner)
  (postfix_expression . (_) @inner "!!")
  (as_expression (_) @inner .)
] @same
