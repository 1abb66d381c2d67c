# frozen_string_literal: true

require_relative 'solids'

module Semloop
  # SketchUp's solid tools. They consume both operands, so they get throwaway groups, at the top of the model.
  # The engine sends only the booleans of flat faces with no fine detail, and works the others out itself.
  class Boolean
    def initialize(operation)
      @operation = operation
      @entities = operation.model.entities
    end

    # Yields the result, in the target's own frame. `tools` are shapes in that frame too.
    # The result's definition lasts only if the block shows it somewhere.
    def combine(target, kind, tools)
      unless Sketchup.is_pro?
        raise Refusal.new('unsupported_geometry_action', 'this edition of SketchUp has no solid tools')
      end

      shapes = [target, *tools]
      result = solve_all(kind, *shapes.map { |shape| operand(shape) })
      yield shape_of(result, shapes.map(&:noise).max)
      result.erase!
    end

    private

    def solve_all(kind, body, *tools)
      tools = [solve_all('union', *tools)] if kind == 'intersect'
      tools.reduce(body) { |result, tool| solve(kind, result, tool) }
    end

    def operand(shape)
      Solids.show(shape, @entities, @operation).tap do |group|
        group.make_unique
        Solids.place(group, shape, Space::IDENTITY)
        next if group.manifold?

        raise Refusal.new('non_manifold_operand', 'SketchUp does not take an operand for a solid',
                          'Each edge needs exactly two faces, so no two parts may touch along an edge.')
      end
    end

    # `a.subtract(b)` gives b without a.
    def solve(kind, body, tool)
      result = case kind
               when 'union' then body.union(tool)
               when 'difference' then tool.subtract(body)
               else body.intersect(tool)
               end
      @operation.check
      if result.nil? || Faces.of(result.definition).empty?
        raise Refusal.new('invalid_geometry', "nothing would be left, or SketchUp could not work out the #{kind}")
      end

      [body, tool].each { |operand| operand.erase! if operand.valid? && operand != result }
      result
    end

    def shape_of(result, noise)
      frame = Space.placement_of(result)
      Solids.remember(Solids.traced(result.definition, frame, noise), result.definition, frame)
    end
  end
end
