; Ruby. README.md says what each capture means.

(comment) @comment
((comment) @directive @standalone (#match? @directive "^#(!|\\s*(frozen_string_literal|encoding):)"))
[(string) (heredoc_body) (regex) (string_array) (subshell)] @string
(interpolation) @code

(call !receiver method: (identifier) @_load arguments: (_ . (string) @module .) (#any-of? @_load "require" "require_relative" "load"))
  @import @wildcard

; Declarations

(heredoc_body) @trailer
(call !receiver method: (identifier) @_sorbet !arguments block: (_) (#eq? @_sorbet "sig")) @decorator
; `private def`, `private memoize def` and `private attr_reader`.
(call !receiver !block arguments: (argument_list . [(method) (singleton_method)] .) @wrapper) @wrapper
(call !receiver !block arguments: (argument_list . (call !receiver arguments: (_ . [(method) (singleton_method)] .)) .) @wrapper) @wrapper
(call !receiver !block method: (identifier) @_access arguments: (argument_list . (call !receiver) .) @wrapper
  (#any-of? @_access "private" "protected" "public")) @wrapper

(scope_resolution scope: (_)? @owner name: (_) @inner) @declarator
(class name: (_) @name body: (_)? @body) @declare.class
(module name: (_) @name body: (_)? @body) @declare.module
(method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @declare.method
(singleton_method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @declare.method
(program (method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @declare.function)
(alias name: (_) @name) @declare.method
(assignment left: (constant) @name right: (_) @value) @declare.constant
(call !receiver method: (identifier) @_macro arguments: (_ (simple_symbol) @name) (#any-of? @_macro "attr_reader" "attr_writer" "attr_accessor"))
  @declare.field
(call !receiver method: (identifier) @_macro arguments: (_ . (simple_symbol) @name) (#any-of? @_macro "define_method" "alias_method"))
  @declare.method

(call !receiver method: (identifier) @_runner arguments: (_ . (string) @name) block: (_) @body (#any-of? @_runner "it" "test" "specify" "example"))
  @declare.test
(call method: (identifier) @_runner arguments: (_ . (_) @name) block: (_) @body (#any-of? @_runner "describe" "context")) @declare.suite
(call !receiver method: (identifier) @name block: (_) @body (#any-of? @name "before" "after" "setup" "teardown")) @declare.hook

(superclass (_) @extends)
(call !receiver method: (identifier) @_macro arguments: (_ (_) @embeds) (#any-of? @_macro "include" "extend" "prepend"))

; Locals

[(method) (singleton_method) (lambda)] @scope
[(block parameters: (_)) (do_block parameters: (_))] @scope
[(method_parameters (_) @parameter) (block_parameters (_) @parameter) (lambda_parameters (_) @parameter)]
[
  (optional_parameter name: (_) @part) (keyword_parameter name: (_) @part) (splat_parameter name: (_) @part)
  (hash_splat_parameter name: (_) @part) (block_parameter name: (_) @part) (destructured_parameter (_) @part)
  (left_assignment_list (identifier) @part)
]
(assignment left: [(identifier) (left_assignment_list)] @hoisted right: (_) @value)
(exception_variable (identifier) @local)

; Uses

[(identifier) (constant)] @identifier
(self) @this
(super) @super
(scope_resolution scope: (_) @object name: (_) @member)
(call method: [(identifier) (constant)] @callee @unshadowed) @call
(call receiver: (_) @object method: [(identifier) (constant)] @member)
(call receiver: [(constant) (scope_resolution)] @callee method: (identifier) @_new (#eq? @_new "new")) @construct
