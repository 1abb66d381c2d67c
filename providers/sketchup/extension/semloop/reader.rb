# frozen_string_literal: true

require_relative 'properties'
require_relative 'solids'

module Semloop
  # Turns SketchUp's entities into records.
  #
  # A length does not always survive the way to inches and back, and the engine compares loose geometry bit for bit. So
  # an entity has a note of the numbers that it was given, which stands in for a reading that differs only by rounding.
  class Reader
    def initialize(model)
      @model = model
      @shapes = {}
    end

    # Spares the reading of a shape that has just been drawn and checked.
    def learn(shape)
      @shapes[shape.definition] ||= shape if shape.definition
    end

    # The records of one context's entities, which come with their ids. `definitions` maps those to their ids.
    def context(parent, ids, definitions)
      edges, others = ids.partition { |entity, _| entity.is_a?(Sketchup::Edge) }
      corners = given_corners(edges.map(&:first))
      lines = edges.map { |edge, id| record(id, parent, edge, { 'edge' => ends(edge, corners) }) }
      sides = lines.to_h { |line| [line.body['edge'].sort, line.id] }
      lines + others.map do |entity, id|
        next single(id, parent, entity, definitions) unless entity.is_a?(Sketchup::Face)

        record(id, parent, entity, { 'face' => outline(entity, corners, sides) })
      end
    end

    # The record of anything but a face or an edge.
    def single(id, parent, entity, definitions)
      case entity
      when Sketchup::ComponentDefinition then record(id, parent, entity, 'definition')
      when Sketchup::Group, Sketchup::ComponentInstance
        body = body_of(entity, definitions)
        record(id, parent, entity, body, placement(entity, body))
      else record(id, parent, entity, 'foreign')
      end
    end

    private

    def record(id, parent, entity, body, placement = Space::IDENTITY)
      Record.new(id, parent, placement, Properties.read(entity, @model), body, entity)
    end

    def body_of(instance, definitions)
      definition = instance.definition
      return { 'instance' => definitions.fetch(definition) } unless definition.group?

      shape = @shapes.fetch(definition) { @shapes[definition] = Solids.read(definition) }
      shape || Notes.read(instance, 'body') || 'group'
    end

    def placement(instance, body)
      found = Space.placement_of(instance)
      frame = body.is_a?(Shape) ? body.frame : Space::IDENTITY
      given = Notes.read(instance, 'placement')
      return given if given && Space.near?(Space.compose(given, frame), found)

      Space.tidy(Space.compose(found, Space.inverse(frame)))
    end

    # The point to report for each position, so that all that meets at a vertex agrees on it.
    def given_corners(edges)
      corners = Hash.new { |known, position| known[position] = Space.tidy(position) }
      edges.each do |edge|
        pairs = Faces.positions(edge).product(Notes.read(edge, 'ends') || [])
        pairs.each { |position, given| corners[position] = given if Space.near?(given, position) }
      end
      corners
    end

    def ends(edge, corners)
      found = Faces.positions(edge).map { |position| corners[position] }
      found.reverse == Notes.read(edge, 'ends') ? found.reverse : found
    end

    # SketchUp starts a loop where it likes. The noted order of the edges settles that, or else their ids do.
    def outline(face, corners, sides)
      order = (Notes.read(face, 'edges') || []).each_with_index.to_h
      rank = ->(step) { order.fetch(step[1]) { order.size + step[1] } }
      outer, *holes = Faces.loops(face).map { |positions| steps(corners.values_at(*positions), sides, rank) }
      loops = [outer, *holes.sort_by { |steps| rank.call(steps[0]) }]
      { 'loops' => loops.map { |steps| steps.map(&:first) }, 'edges' => loops.flatten(1).map(&:last) }
    end

    # Each corner of a loop with the id of the edge that leaves it, from the one of lowest rank.
    def steps(points, sides, rank)
      found = Space.sides(points).map { |side| [side[0], sides.fetch(side.sort)] }
      found.rotate(found.index(found.min_by(&rank)))
    end
  end
end
