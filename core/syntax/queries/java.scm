; Java. README.md says what each capture means.

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string

(package_declaration [(identifier) (scoped_identifier)] @package) @ignore
(import_declaration [(identifier) (scoped_identifier)] @path) @import @ignore
(import_declaration [(identifier) (scoped_identifier)] @module (asterisk) @wildcard) @import

; Declarations

[(annotation name: (_) @inner) (marker_annotation name: (_) @inner)] @decorator @same
[(class_body (_ (modifiers "private")) @private) (enum_body_declarations (_ (modifiers "private")) @private)]

(class_declaration name: (_) @name body: (_) @body) @declare.class
(record_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @declare.class
(record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @name) @declare.field))
[(interface_declaration name: (_) @name body: (_) @body) (annotation_type_declaration name: (_) @name body: (_) @body)] @declare.interface
(enum_declaration name: (_) @name body: (_) @body) @declare.enum
(enum_constant name: (_) @name body: (_)? @body) @declare.variant
(object_creation_expression type: (_) @extends (class_body) @body (#set! @name "<anonymous>")) @declare.object
(method_declaration type: (_) @type name: (_) @name parameters: (_) @parameters body: (_)? @body) @declare.method
(annotation_type_element_declaration type: (_) @type name: (_) @name) @declare.method
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @declare.constructor
(compact_constructor_declaration name: (_) @name body: (_) @body) @declare.constructor
(static_initializer "static" @name (block) @body) @declare.hook
(class_body ((block) @body @declare.hook (#set! @name "init")))
[
  (field_declaration type: (_) @type declarator: (_ name: (_) @name value: (_)? @value))
  (constant_declaration type: (_) @type declarator: (_ name: (_) @name value: (_)? @value))
] @declare.field

(superclass (_) @extends)
(extends_interfaces (type_list (_) @extends))
(super_interfaces (type_list (_) @implements))

; Locals

[
  (method_declaration) (constructor_declaration) (lambda_expression) (block) (constructor_body) (for_statement)
  (enhanced_for_statement) (catch_clause) (try_with_resources_statement) (switch_block)
] @scope

(formal_parameter type: (_) @type name: (_) @parameter)
(spread_parameter (variable_declarator name: (_) @parameter))
[(lambda_expression parameters: (identifier) @parameter) (inferred_parameters (_) @parameter)]
(local_variable_declaration declarator: (_ name: (_) @local value: (_)? @value))
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @local value: (_)? @value) (#not-eq? @type "var"))
(enhanced_for_statement name: (_) @local value: (_) @elements)
(enhanced_for_statement type: (_) @type name: (_) @local (#not-eq? @type "var"))
(resource name: (_) @local value: (_) @value)
(catch_formal_parameter (catch_type . (_) @type .)? name: (_) @local)
(instanceof_expression right: (_) @type name: (_) @local)
[(type_pattern . (_) @type (identifier) @local) (record_pattern_component . (_) @type (identifier) @local)]

; Uses

(identifier) @identifier
(type_identifier) @type_name
((type_identifier) @ignore (#eq? @ignore "var"))
(this) @this
(super) @super
[(labeled_statement . (identifier) @ignore) (break_statement (_) @ignore) (continue_statement (_) @ignore) (type_parameter (type_identifier) @ignore)]
(field_access object: (_) @object field: (identifier) @member) @access
(scoped_identifier scope: (_) @object name: (_) @member) @access
(scoped_type_identifier . (_) @object (type_identifier) @member .) @access
(method_reference . (_) @object (identifier) @member .)
(method_reference . (_) @callee "new") @construct
(method_invocation name: (_) @callee @unshadowed) @call
(method_invocation object: (_) @object name: (_) @member)
(object_creation_expression type: (_) @callee) @construct
(annotation name: (_) @object arguments: (_ (element_value_pair key: (_) @member)))
[
  (generic_type . (_) @inner)
  (annotated_type (_) @inner .)
  (parenthesized_expression (_) @inner)
  (cast_expression type: (_) @inner)
] @same
