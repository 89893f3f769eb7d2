; C, and what C++ shares with it. README.md says what each capture means.

(comment) @comment
[(string_literal) (char_literal) (system_lib_string)] @string

(preproc_include path: [(string_literal) (system_lib_string)] @module) @import @wildcard

; Declarations. A variable or field whose declarator has parameters is a prototype.

[
  (pointer_declarator declarator: (_) @inner)
  (array_declarator declarator: (_) @inner)
  (parenthesized_declarator (_) @inner .)
  (attributed_declarator . (_) @inner)
  (init_declarator declarator: (_) @inner value: (_) @value)
  (function_declarator declarator: (_) @inner)
] @declarator
(function_declarator declarator: (_) @inner parameters: (_) @parameters (#not-match? @inner "^\\(\\s*[\\w:]*\\s*[*^&]")) @declarator

(function_definition type: (_)? @type declarator: (_) @name body: (_)? @body) @declare.function
(declaration type: (_)? @type declarator: (_) @name) @declare.variable
(field_declaration type: (_)? @type declarator: (_) @name) @declare.field
(type_definition type: (_) @type declarator: (_) @name) @declare.type
[(struct_specifier name: (_) @name body: (_) @body) (union_specifier name: (_) @name body: (_) @body)] @declare.struct
(enum_specifier name: (_) @name body: (_) @body) @declare.enum
(type_definition type: [(struct_specifier !name body: (_) @body) (union_specifier !name body: (_) @body)] declarator: (_) @name) @declare.struct
(type_definition type: (enum_specifier !name body: (_) @body) declarator: (_) @name) @declare.enum
(enumerator name: (_) @name) @declare.variant
[(preproc_def name: (_) @name) (preproc_function_def name: (_) @name parameters: (_) @parameters)] @declare.macro

[(translation_unit ";" @trailer) (declaration_list ";" @trailer) (preproc_if ";" @trailer) (preproc_ifdef ";" @trailer)
 (preproc_else ";" @trailer) (preproc_elif ";" @trailer) (compound_statement ";" @trailer)]
([(function_definition (storage_class_specifier) @_storage) (declaration (storage_class_specifier) @_storage)]
 @private (#eq? @_storage "static"))

; Locals

[(function_definition) (compound_statement) (for_statement) (preproc_function_def)] @scope
(parameter_declaration type: (_) @type declarator: (_) @parameter)
(preproc_params (identifier) @parameter)

; Uses

(identifier) @identifier
(type_identifier) @type_name
(field_expression argument: (_) @object field: (field_identifier) @member) @access
(field_designator (field_identifier) @member)
(call_expression function: (_) @callee) @call
[
  (struct_specifier name: (_) @inner)
  (union_specifier name: (_) @inner)
  (type_descriptor type: (_) @inner)
  (cast_expression type: (_) @inner)
  (pointer_expression argument: (_) @inner)
  (parenthesized_expression (_) @inner)
] @same
