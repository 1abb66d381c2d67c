# frozen_string_literal: true

require_relative 'faces'
require_relative 'operation'
require_relative 'shape'

module Semloop
  # A solid is a group of faces, whose definition notes the facets that it was made from. The note is believed only
  # while the faces are those that it was written for.
  module Solids
    # A shape with a shorter edge than this many millimetres is drawn enlarged, in a group that scales it back.
    SHORTEST_EDGE = 0.1

    module_function

    # The shape of a group's definition, or nil if it is a plain group.
    def read(definition)
      note = Notes.read(definition, 'shape')
      return unless note && definition.entities.all? { |entity| Faces.loose?(entity) }

      faces = Faces.of(definition)
      return if faces.empty?

      is_intact = note['digest'] == Faces.digest(faces)
      shape = is_intact ? Shape.new(note['facets'], note['token']) : traced(definition, note['frame'], 0.0)
      bind(shape, definition, note['frame'])
    end

    # Gives a new group that shows the shape. The first one draws it, and later ones share its definition.
    def show(shape, entities, operation)
      return entities.add_instance(shape.definition, Space.native_transformation(shape.frame)) if shape.definition

      group = entities.add_group
      factor = enlargement(shape)
      draw(shape, group.definition.entities, factor, operation)
      check_drawn(shape, group.definition, factor)
      remember(shape, group.definition, Space.scaling(1 / factor))
      group
    end

    def place(group, shape, placement)
      group.transformation = Space.native_transformation(Space.compose(placement, shape.frame))
    end

    # The power of ten that makes every edge of a shape long enough for SketchUp.
    def enlargement(shape)
      sides = shape.polygons.flat_map(&:loops).flat_map { |points| Space.sides(points) }
      shortest = sides.map { |from, to| Space.distance(from, to) }.min
      10.0**Math.log10([SHORTEST_EDGE / shortest, 1].max).ceil
    end

    def draw(shape, entities, factor, operation)
      polygons = shape.polygons.map { |polygon| polygon.loops.map { |points| enlarged(points, factor) } }
      _, faces = operation.draw(entities, [], polygons)
      soften(faces, shape)
      # New entities take the tag that a person has made active.
      untagged = operation.model.layers[0]
      entities.each { |entity| entity.layer = untagged } unless operation.model.active_layer == untagged
    end

    def enlarged(points, factor)
      factor > 1 ? points.map { |point| Space.times(point, factor) } : points
    end

    # The facets of one curved face then look and select as one surface.
    def soften(faces, shape)
      surfaces = {}
      faces.zip(shape.polygons) do |face, polygon|
        surface = shape.face_of(polygon)
        face.edges.each { |edge| surfaces[edge] == surface ? edge.soft = edge.smooth = true : surfaces[edge] = surface }
      end
    end

    # The engine gets the noted facets back, so it cannot see for itself whether the faces match them.
    def check_drawn(shape, definition, factor)
      wanted = shape.triangles.map { |corners| [enlarged(corners, factor)] }
      return if Faces.alike?(Faces.of(definition).map { |face| Faces.loops(face) }, wanted)

      raise Refusal.new('geometry_execution_failed', 'the faces that SketchUp drew are not those of the shape')
    end

    # The shape that a definition's faces have now.
    def traced(definition, frame, noise)
      numbers = {}
      is_mirrored = Space.determinant(frame).negative?
      triangles = Faces.of(definition).flat_map { |face| Faces.triangles(face) }.map do |corners|
        points = corners.map { |corner| Space.tidy(Space.place(frame, corner)) }
        (is_mirrored ? points.reverse : points).map { |point| numbers[point] ||= numbers.size }
      end
      Shape.new({ 'mesh' => { 'points' => numbers.keys, 'triangles' => triangles }, 'noise' => noise })
    end

    def bind(shape, definition, frame)
      shape.definition = definition
      shape.frame = frame
      shape
    end

    def remember(shape, definition, frame)
      digest = Faces.digest(Faces.of(definition))
      Notes.write(definition, 'shape', { facets: shape.facets, token: shape.token, frame: frame, digest: digest })
      bind(shape, definition, frame)
    end
  end
end
