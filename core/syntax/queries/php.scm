; PHP. README.md says what each capture means. Variables and properties are named without their `$`.

(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc) (text)] @string
[(encapsed_string [(variable_name) (member_access_expression) (member_call_expression)] @code)]

(namespace_definition name: (_) @package @ignore)
(namespace_use_declaration) @ignore
(namespace_use_declaration (namespace_name) @prefix (#set! @prefix "\\"))
(namespace_use_clause . [(name) (qualified_name)] @path alias: (_)? @alias) @import

; Declarations

(attribute_list (attribute_group . (attribute . (_) @inner))) @decorator @same
(declaration_list (_ (visibility_modifier) @_access) @private (#eq? @_access "private"))
(variable_name (name) @inner) @declarator

(class_declaration name: (_) @name body: (_) @body) @declare.class
(anonymous_class body: (_) @body (#set! @name "<anonymous>")) @declare.object
(interface_declaration name: (_) @name body: (_) @body) @declare.interface
(trait_declaration name: (_) @name body: (_) @body) @declare.trait
(enum_declaration name: (_) @name body: (_) @body) @declare.enum
(enum_case name: (_) @name) @declare.variant
(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @declare.function
(method_declaration name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_)? @body) @declare.method
(method_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body (#eq? @name "__construct")) @declare.constructor
(property_declaration type: (_)? @type (property_element name: (_) @name)) @declare.field
(property_promotion_parameter type: (_)? @type name: (_) @name) @declare.field
(const_declaration (const_element . (name) @name)) @declare.constant

(base_clause (_) @extends)
(class_interface_clause (_) @implements)
(use_declaration [(name) (qualified_name)] @embeds)

; Locals

[(function_definition) (method_declaration) (anonymous_function) (arrow_function)] @scope
(formal_parameters (_ type: (_)? @type name: (variable_name) @parameter))
(assignment_expression left: (variable_name) @hoisted right: (_) @value)
(assignment_expression left: (member_access_expression) @target right: (_) @value)
(foreach_statement . (_) @elements . [(variable_name) @hoisted (pair (variable_name) @hoisted)])
(catch_clause name: (_) @hoisted)

; Uses. Only a variable can be a local.

(name) @identifier @unshadowed
(variable_name (name) @either)
(variable_name (name) @this (#eq? @this "this"))
((relative_scope) @this (#not-eq? @this "parent"))
((relative_scope) @super (#eq? @super "parent"))
(named_type (name) @type_name)
[(argument name: (_) @ignore) (qualified_name (namespace_name) @ignore)]
[
  (member_access_expression object: (_) @object name: (name) @member)
  (nullsafe_member_access_expression object: (_) @object name: (name) @member)
  (class_constant_access_expression . (_) @object . (name) @member)
  (scoped_property_access_expression scope: (_) @object name: (variable_name (name) @member))
] @access
[
  (function_call_expression function: (_) @callee)
  (member_call_expression object: (_) @object name: (name) @member @callee)
  (nullsafe_member_call_expression object: (_) @object name: (name) @member @callee)
  (scoped_call_expression scope: (_) @object name: (name) @member @callee)
] @call
(object_creation_expression . [(name) (qualified_name)] @callee) @construct
[(qualified_name (name) @inner .) (named_type (_) @inner) (optional_type (_) @inner) (parenthesized_expression (_) @inner)] @same
