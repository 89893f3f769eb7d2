; JavaScript, after ecmascript.scm.

(class_heritage (_) @extends)
(field_definition property: (_) @name value: (_)? @value) @declare.field
(field_definition
  property: (_) @name
  value: [(arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body) (function_expression parameters: (_) @parameters body: (_) @body)])
  @declare.method
(field_definition property: (private_property_identifier)) @private
(class_body (method_definition name: (_) @name parameters: (_) @parameters body: (_) @body (#eq? @name "constructor")) @declare.constructor)

(formal_parameters (_) @parameter)
