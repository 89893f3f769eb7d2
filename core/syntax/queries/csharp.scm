; C#. README.md says what each capture means.

[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression) (character_literal)] @string
(interpolation) @code

[(namespace_declaration name: (_) @package @ignore) (file_scoped_namespace_declaration name: (_) @package @ignore)]
(using_directive !name (_) @module) @import @wildcard @ignore
(using_directive name: (_) @alias (_) @path) @import @ignore

; Declarations

(attribute_list . (attribute name: (_) @inner)) @decorator @same
([(compilation_unit (_ (modifier) @_access) @public) (file_scoped_namespace_declaration (_ (modifier) @_access) @public)
  (declaration_list (_ (modifier) @_access) @public)] (#any-of? @_access "public" "protected" "internal"))
[(interface_declaration body: (_ (_) @public)) (enum_member_declaration) @public]

[
  (class_declaration name: (_) @name (parameter_list)? @parameters body: (_)? @body)
  (record_declaration name: (_) @name (parameter_list)? @parameters body: (_)? @body)
] @declare.class
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @declare.field @public))
(struct_declaration name: (_) @name body: (_)? @body) @declare.struct
(interface_declaration name: (_) @name body: (_)? @body) @declare.interface
(enum_declaration name: (_) @name body: (_)? @body) @declare.enum
(enum_member_declaration name: (_) @name) @declare.variant
(delegate_declaration name: (_) @name parameters: (_) @parameters) @declare.type
(method_declaration returns: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @declare.method
(local_function_statement type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @declare.function
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @declare.constructor
(destructor_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @declare.method
(operator_declaration type: (_) @type operator: _ @name parameters: (_) @parameters body: (_)? @body) @declare.method
(conversion_operator_declaration "operator" @name @operator type: (_) @type parameters: (_) @parameters body: (_)? @body) @declare.method
(indexer_declaration type: (_) @type "this" @name parameters: (_) @parameters accessors: (_)? @body) @declare.method
[
  (property_declaration type: (_) @type name: (_) @name accessors: (_)? @body)
  (event_declaration type: (_) @type name: (_) @name accessors: (_)? @body)
  (field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name)))
  (event_field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name)))
] @declare.field

(base_list [(identifier) @extends (generic_name) @extends (qualified_name) @extends (primary_constructor_base_type type: (_) @extends)])

; Locals

[
  (method_declaration) (constructor_declaration) (operator_declaration) (conversion_operator_declaration) (indexer_declaration)
  (delegate_declaration) (local_function_statement) (lambda_expression) (anonymous_method_expression) (block) (for_statement)
  (foreach_statement) (using_statement) (catch_clause)
] @scope
[(parameter type: (_)? @type name: (_) @parameter) (parameter_list name: (_) @parameter) (implicit_parameter) @parameter]
(variable_declaration (variable_declarator name: (_) @local . (_)? @value))
(variable_declaration type: (_) @type (variable_declarator name: (_) @local) (#not-eq? @type "var"))
(foreach_statement left: (identifier) @local right: (_) @elements)
[(catch_declaration type: (_) @type name: (_) @local) (declaration_pattern type: (_) @type name: (_) @local) (declaration_expression name: (_) @local)]

; Uses

(identifier) @identifier
"this" @this
"base" @super
[(type_parameter name: (_) @ignore) (argument name: (_) @ignore)]
[
  (parameter type: (identifier) @type_name) (variable_declaration type: (identifier) @type_name)
  (property_declaration type: (identifier) @type_name) (method_declaration returns: (identifier) @type_name)
  (nullable_type (identifier) @type_name) (type_argument_list (identifier) @type_name) (base_list (identifier) @type_name)
]
(member_access_expression expression: _ @object name: [(identifier) @member (generic_name (identifier) @member)]) @access
(qualified_name qualifier: (_) @object name: [(identifier) @member (generic_name (identifier) @member)]) @access
(member_binding_expression name: [(identifier) @member (generic_name (identifier) @member)]) @access
(invocation_expression function: (_) @callee) @call
(object_creation_expression type: (_) @callee) @construct
[
  (generic_name (identifier) @inner)
  (nullable_type type: (_) @inner)
  (cast_expression type: (_) @inner)
  (await_expression (_) @inner)
  (parenthesized_expression (_) @inner)
  (conditional_access_expression (member_binding_expression) @inner)
] @same
