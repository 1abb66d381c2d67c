# frozen_string_literal: true

# Checks, without running it, that the extension names no method that is not its own, Ruby's or in api.txt, and that it
# names all that is listed. So a branch that no test takes cannot hide a call: `ruby check_calls.rb FOLDER`.

require_relative 'api'

def nodes(node)
  return [] unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  [node, *node.children.flat_map { |child| nodes(child) }]
end

def symbols(all, *types)
  all.select { |node| types.include?(node.type) }.flat_map { |node| node.children.grep(Symbol) }.map(&:to_s).uniq
end

texts = Dir.glob(File.join(ARGV.fetch(0), '**', '*.rb')).map { |file| File.read(file, encoding: 'UTF-8') }
all = texts.flat_map { |text| nodes(RubyVM::AbstractSyntaxTree.parse(text)) }
texts.join.scan(/^require '(.+)'/).flatten.-(%w[sketchup extensions]).each { |library| require library }

passed = all.select { |node| node.type == :BLOCK_PASS }
shorthand = symbols(passed.map { |node| node.children.last }, :LIT, :SYM)
called = symbols(all, :CALL, :QCALL, :FCALL, :VCALL, :ATTRASGN) | shorthand
readers = texts.join.scan(/(?:attr_\w+ |Struct\.new\()([^)\n]*)/).join(' ').scan(/\w+/)
fields = readers + readers.map { |name| "#{name}=" }
ruby = ObjectSpace.each_object(Module).flat_map do |owner|
  owner.instance_methods(false) + owner.private_instance_methods(false) + owner.singleton_methods(false)
end
listed = Api.members.filter_map(&:name).uniq

unknown = called - listed - symbols(all, :DEFN, :DEFS) - fields - ruby.map(&:to_s)
unused = listed - called - symbols(all, :LIT, :SYM) - ['initialize']
abort("not in api.txt: #{unknown.sort.join(' ')}") unless unknown.empty?
abort("never used: #{unused.sort.join(' ')}") unless unused.empty?
