; Python. README.md says what each capture means.

(comment) @comment
(string) @string
(interpolation) @code
; A docstring is a comment, unless doctest would run it.
([(module . (expression_statement . (string) .) @comment @standalone)
  (function_definition body: (block . (expression_statement . (string) .) @comment @standalone))
  (class_definition body: (block . (expression_statement . (string) .) @comment @standalone))]
 (#not-match? @comment ">>>"))
((comment) @standalone (#match? @standalone "^#(!|.*coding[:=])"))

; Imports

[(import_statement) (import_from_statement) (future_import_statement)] @ignore
(future_import_statement name: (dotted_name) @imported @import (#set! @module "__future__"))
(import_statement name: [(dotted_name) @module (aliased_import name: (_) @module alias: (_) @alias)] @import)
(import_from_statement
  module_name: (_) @module
  [name: (dotted_name) @imported name: (aliased_import name: (_) @imported alias: (_) @alias) (wildcard_import) @wildcard] @import)

; Declarations

(decorated_definition) @wrapper
(decorator (_) @inner) @decorator @same
[
  (function_definition body: (block . (expression_statement . (string) @doc .)) @body)
  (class_definition body: (block . (expression_statement . (string) @doc .)) @body)
]

(function_definition name: (_) @name parameters: (_) @parameters return_type: (_)? @type body: (_) @body) @declare.function
(class_definition name: (_) @name body: (_) @body) @declare.class
(class_definition superclasses: (argument_list [(identifier) (attribute) (call) (subscript value: (_) @extends)] @extends))
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)]) right: (_) @type) @declare.type

(assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @declare.variable
(assignment left: [(pattern_list (identifier) @name) (tuple_pattern (identifier) @name)]) @declare.variable
(assignment right: (assignment left: (identifier) @name right: (_) @value)) @declare.variable
(assignment left: (identifier) @name type: (_)? @type right: (_)? @value (#match? @name "^_*[A-Z][A-Z0-9_]+$")) @declare.constant
(assignment left: (identifier) @name right: (lambda parameters: (_)? @parameters body: (_) @body @value)) @declare.function
(class_definition body: (block (expression_statement
  (assignment left: (identifier) @name type: (_)? @type right: (_)? @value) @declare.field)))

; Locals. A name assigned anywhere in a function is local throughout it.

[
  (function_definition) (lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)
] @scope

[(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @parameter)
 (lambda_parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @parameter)]
(default_parameter name: (_) @parameter)
(typed_parameter . (_) @parameter type: (_) @type)
(typed_default_parameter name: (_) @parameter type: (_) @type)
(assignment left: [(identifier) (pattern_list) (tuple_pattern) (list_pattern)] @hoisted type: (_)? @type right: (_)? @value)
(named_expression name: (_) @hoisted value: (_) @value)
[(for_statement left: (_) @hoisted right: (_) @elements) (for_in_clause left: (_) @hoisted right: (_) @elements)]
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @hoisted))
[
  (pattern_list (_) @part) (tuple_pattern (_) @part) (list_pattern (_) @part) (list_splat_pattern (_) @part)
  (dictionary_splat_pattern (_) @part)
]
[(global_statement (identifier) @global) (nonlocal_statement (identifier) @global)]
(assignment left: (attribute) @target type: (_)? @type right: (_)? @value)

; Uses

(identifier) @identifier
((identifier) @this (#any-of? @this "self" "cls"))
(keyword_argument name: (_) @ignore)
(attribute object: (_) @object attribute: (_) @member) @access
(dotted_name (identifier) @object . (identifier) @member)
(member_type (type) @object (identifier) @member) @access
(call function: (_) @callee) @call
(call function: (identifier) @_super (#eq? @_super "super")) @super
(type (identifier) @type_name)
[(type (_) @inner) (generic_type . (identifier) @inner @type_name) (parenthesized_expression (_) @inner) (await (_) @inner)] @same
[(type (binary_operator left: (_) @inner right: (none))) (union_type . (_) @inner . (type (none)))] @same
