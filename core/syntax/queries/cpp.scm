; C++, after c.scm.

(raw_string_literal) @string
(using_declaration "namespace" (_) @module) @import @wildcard @ignore

[
  (reference_declarator (_) @inner)
  (qualified_identifier scope: (_)? @owner name: (_) @inner)
  (template_function name: (_) @inner)
  (template_method name: (_) @inner)
  (template_type name: (_) @inner)
  (operator_cast
    "operator" @inner @operator
    declarator: [(_ parameters: (_) @parameters) (_ (_ parameters: (_) @parameters)) (_ (_ (_ parameters: (_) @parameters)))]?)
] @declarator

[(template_declaration) (friend_declaration) (linkage_specification)] @wrapper
(field_declaration type: (_ body: (_)) !declarator) @wrapper
(class_specifier name: (_) @name body: (_) @body) @declare.class
(namespace_definition name: (_) @name body: (_) @body) @declare.module
(alias_declaration name: (_) @name type: (_) @type) @declare.type
(concept_definition name: (_) @name) @declare.interface
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list . (parameter_declaration type: (_) @owner) . (parameter_declaration type: (_) @name) .))
  body: (_) @body
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$")) @declare.function @test
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @extends)

[(lambda_expression) (for_range_loop) (catch_clause)] @scope
(optional_parameter_declaration type: (_) @type declarator: (_) @parameter)
(for_range_loop type: (_) @type declarator: (_) @local right: (_) @elements)

(this) @this
(namespace_identifier) @identifier @unshadowed
(type_parameter_declaration (_) @ignore)
(qualified_identifier
  scope: (_) @object
  name: [(identifier) @member (type_identifier) @member (template_function name: (_) @member) (template_type name: (_) @member)
         (qualified_identifier scope: (namespace_identifier) @member)])
(field_expression argument: (_) @object field: (template_method name: (_) @member)) @access
(field_initializer (field_identifier) @identifier @unshadowed)
(new_expression type: (_) @callee) @construct
