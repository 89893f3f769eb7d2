; What JavaScript and TypeScript share. README.md says what each capture means.

(comment) @comment
((comment) @directive (#match? @directive "@(jest|vitest)-environment|@jsx"))
[(string) (template_string) (regex)] @string
(template_substitution) @code

; Imports and exports

[(import_statement) (export_clause) (namespace_export)] @ignore
(import_statement . source: (_) @module) @import
(import_statement (import_clause (identifier) @alias @import) source: (_) @module (#set! @imported "default"))
(import_statement (import_clause (namespace_import (identifier) @alias) @import) source: (_) @module)
(import_statement
  (import_clause (named_imports (import_specifier name: _ @imported alias: _? @alias) @import))
  source: (_) @module)

(export_statement (export_clause (export_specifier name: _ @imported alias: _? @alias) @import) source: (_)? @module) @reexport
(export_statement "*" @wildcard source: (_) @module) @import @reexport
(export_statement (namespace_export (_) @alias) source: (_) @module) @import @reexport
(export_statement "default" @alias @import @reexport value: (identifier) @imported)
(export_statement "default" @alias @import @reexport declaration: (_ name: (_) @imported))

(call_expression
  function: _ @_load
  arguments: (arguments . (string) @module @import)
  (#any-of? @_load "require" "import" "vi.mock" "jest.mock" "vi.importActual" "jest.requireActual"))
(variable_declarator
  name: (identifier) @alias @ignore
  value: [
    (call_expression function: _ @_load arguments: (arguments . (string) @module @import))
    (await_expression (call_expression function: _ @_load arguments: (arguments . (string) @module @import)))
  ]
  (#any-of? @_load "require" "import"))
(variable_declarator
  name: (object_pattern
    [(shorthand_property_identifier_pattern) @imported (pair_pattern key: (_) @imported value: (identifier) @alias)] @import @ignore)
  value: [
    (call_expression function: _ @_load arguments: (arguments . (string) @module))
    (await_expression (call_expression function: _ @_load arguments: (arguments . (string) @module)))
  ]
  (#any-of? @_load "require" "import"))
(assignment_expression
  left: (member_expression) @_exports
  right: [
    (object (shorthand_property_identifier) @imported @import @reexport)
    (object (pair key: (_) @alias value: (identifier) @imported) @import @reexport)
    (call_expression function: (identifier) @_load @wildcard arguments: (arguments . (string) @module @import @reexport))
  ]
  (#eq? @_exports "module.exports") (#eq? @_load "require"))
(assignment_expression
  left: (member_expression) @_exports right: (identifier) @imported @import @reexport
  (#eq? @_exports "module.exports") (#set! @alias "default"))
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @alias) right: (identifier) @imported @import @reexport
  (#any-of? @_exports "exports" "module.exports"))

; Declarations

(export_statement) @wrapper @public
(export_statement (_ (variable_declarator) @public))
[(lexical_declaration . (variable_declarator) .) (variable_declaration . (variable_declarator) .)] @wrapper
(expression_statement) @wrapper
(decorator (_) @inner) @decorator @same
[(class_body (_) @public) (object (_) @public)]
(class_body ";" @trailer)

(variable_declarator name: (identifier) @name value: (_)? @value (#not-match? @value "^(require|await import)\\([^)]*\\)$")) @declare.variable
(lexical_declaration
  "const"
  (variable_declarator name: (identifier) @name value: (_)? @value (#not-match? @value "^(require|await import)\\([^)]*\\)$")) @declare.constant)
(variable_declarator
  name: [
    (object_pattern [(shorthand_property_identifier_pattern) @name (pair_pattern value: (identifier) @name)])
    (array_pattern (identifier) @name)
  ]
  value: (_) @_value (#not-match? @_value "^(require|await import)\\([^)]*\\)$")) @declare.variable

[
  (function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
  (generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
] @declare.function
(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body @value)
    (function_expression parameters: (_) @parameters body: (_) @body)
    (generator_function parameters: (_) @parameters body: (_) @body)
  ]) @declare.function
(function_expression name: (_) @name parameters: (_) @parameters body: (_) @body) @declare.function
(class name: (_) @name body: (_) @body) @declare.class
(generator_function name: (_) @ignore)
(assignment_expression
  left: (member_expression object: (_) @_object property: (_) @name)
  right: (function_expression parameters: (_) @parameters body: (_) @body)
  (#not-eq? @_object "module")) @declare.function
(assignment_expression
  left: (member_expression
    object: [(identifier) @owner (member_expression object: (identifier) @owner property: (_) @_prototype)]
    property: (_) @name)
  right: [(arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body) (function_expression parameters: (_) @parameters body: (_) @body)]
  (#eq? @_prototype "prototype") (#not-any-of? @owner "exports" "module")) @declare.function @public
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: [(arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body) (function_expression parameters: (_) @parameters body: (_) @body)]
  (#any-of? @_exports "exports" "module.exports")) @declare.function @public
(assignment_expression
  left: (member_expression property: (_) @name @imported) @_exports
  right: [(arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body) (function_expression !name parameters: (_) @parameters body: (_) @body)]
  (#eq? @_exports "module.exports") (#set! @alias "default")) @declare.function @public @import @reexport
(assignment_expression
  left: (member_expression) @_exports right: [(function_expression name: (_) @imported) (class name: (_) @imported)] @public
  (#eq? @_exports "module.exports") (#set! @alias "default")) @import @reexport @wrapper
(export_statement
  "default" @name
  value: [(arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body) (function_expression parameters: (_) @parameters body: (_) @body)]
  @declare.function)
(export_statement "default" @name value: (class body: (_) @body) @declare.class)
(export_statement "default" @name value: [(object) (call_expression) (new_expression) (array)] @value @declare.constant)

(class_declaration name: (_) @name body: (_) @body) @declare.class
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @declare.class
(method_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @declare.method
(method_definition name: (private_property_identifier)) @private
(class_static_block "static" @name body: (_) @body) @declare.hook
(pair key: [(property_identifier) (string)] @name value: (function_expression parameters: (_) @parameters body: (_) @body)) @declare.method
(pair key: [(property_identifier) (string)] @name value: (arrow_function [parameter: (_) parameters: (_)] @parameters body: (_) @body))
  @declare.method @top_level

; Tests

(call_expression
  function: (_) @_runner
  arguments: (arguments . [(string) (template_string)] @name (_ body: (_)? @body) .)
  (#match? @_runner "^([xf]?(test|it)|specify|Deno)(\\.\\w+)*($|[(`])")
  (#not-match? @_runner "^\\w+(\\.\\w+)*\\.(describe|suite|step|before|after|macro|extend)")) @declare.test
(call_expression
  function: (_) @_runner
  arguments: (arguments . (_) @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_runner "^([xf]?(test|it)|specify)(\\.\\w+)*($|[(`])")
  (#not-match? @_runner "^\\w+(\\.\\w+)*\\.(describe|suite|step|before|after|macro|extend)")) @declare.test
(call_expression
  function: (_) @_runner
  arguments: (arguments . (_) @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_runner "^(test\\.)?([xf]?describe|suite|context)(\\.\\w+)*($|[(`])")) @declare.suite
(call_expression
  function: [(identifier) @name (member_expression object: (_) @_runner property: (_) @name)]
  arguments: (arguments (_ body: (_)? @body) .)
  (#any-of? @name "before" "after" "beforeEach" "afterEach" "beforeAll" "afterAll" "always")
  (#match? @_runner "^test(\\.\\w+)*$")) @declare.hook

; Locals

[
  (function_declaration) (generator_function_declaration) (function_expression) (generator_function) (arrow_function)
  (method_definition) (statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)
] @scope

(arrow_function parameter: (_) @parameter)
(variable_declarator name: [(object_pattern) (array_pattern)] @local value: (_) @value (#not-match? @value "^(require|await import)\\([^)]*\\)$"))
(for_in_statement kind: _ left: (_) @local right: (_) @elements)
(catch_clause parameter: (_) @local)
[
  (object_pattern (_) @part) (array_pattern (_) @part) (rest_pattern (_) @part) (pair_pattern value: (_) @part)
  (assignment_pattern left: (_) @part) (object_assignment_pattern left: (_) @part)
]
(assignment_expression left: [(identifier) (member_expression)] @target right: (_) @value)

; Uses

[(identifier) (shorthand_property_identifier)] @identifier
(this) @this
(super) @super
(member_expression object: (_) @object property: (_) @member) @access
; Destructuring reads a member without naming it after a dot.
(variable_declarator name: (object_pattern [(pair_pattern key: (property_identifier) @member) (shorthand_property_identifier_pattern) @member]) value: (_) @object)
(call_expression function: (_) @callee) @call
(new_expression constructor: (_) @callee) @construct
[(parenthesized_expression . (_) @inner .) (await_expression (_) @inner)] @same
