# frozen_string_literal: true

# A stand-in for SketchUp, with the members in api.txt and the traps that the real one is known for. Where the vendor's
# reference is silent, it takes the reading that is worse for the bridge. Names that start with `_` are its own.

require_relative '../api'
require_relative 'application'

# Fails unless the double has exactly the listed members, each with the listed arguments. Ruby then rejects the rest.
module Reference
  module_function

  def modules
    [Sketchup, Geom].flat_map { |space| space.constants.map { |name| space.const_get(name) } }.grep(Class) +
      [SketchupExtension]
  end

  def offered
    instance = modules.flat_map do |owner|
      names = owner.public_instance_methods(false) + (owner.private_instance_methods(false) & [:initialize])
      names.map { |name| ["#{owner}##{name}", owner.instance_method(name)] }
    end
    plain = [Sketchup, UI].flat_map do |owner|
      owner.singleton_methods.map do |name|
        ["#{owner}.#{name}", owner.method(name)]
      end
    end
    (instance + plain).to_h.reject { |_, method| method.name.start_with?('_') }
  end

  def call_of(method)
    kinds = method.parameters.reject { |kind, _| kind == :block }
    keywords, plain = kinds.partition { |kind, _| %i[key keyreq].include?(kind) }
    [plain.all? { |kind, _| kind == :req } && plain.size, keywords.map(&:last)]
  end

  def check
    listed = Api.members.select(&:name).to_h { |member| [member.text, [member.arguments, member.keywords]] }
    # The double makes some objects that the bridge only receives.
    found = offered.reject { |text, method| method.name == :initialize && !listed.key?(text) }
    found = found.transform_values { |method| call_of(method) }
    odd = (listed.keys | found.keys).reject { |text| listed[text] == found[text] }
    raise "the double and api.txt differ in #{odd.join(', ')}" unless odd.empty?
  end

  check
end
