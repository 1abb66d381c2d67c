# frozen_string_literal: true

require_relative 'base'
require_relative 'space'

module Semloop
  # One entry in SketchUp's undo list. SketchUp can abort it without a word, and has no call that tells: so the
  # operation starts by making a marker, which only an abort takes away.
  class Operation
    attr_reader :model

    def initialize(model, label)
      @model = model
      unless model.start_operation(label, true)
        raise Refusal.new('geometry_execution_failed', 'SketchUp would not start an operation')
      end

      begin
        @marker = Notes.add_marker(model.entities)
      ensure
        model.abort_operation unless @marker
      end
    end

    # After a silent abort, any further edit would stand outside the transaction.
    def check
      return if @marker.valid?

      raise Refusal.new('geometry_execution_failed', 'SketchUp aborted the operation by itself')
    end

    def commit
      check
      @marker.erase!
      return if model.commit_operation

      model.abort_operation
      raise Refusal.new('geometry_execution_failed', 'SketchUp would not commit the operation')
    end

    # An abort with nothing open might take a person's last edit instead.
    def abort
      model.abort_operation if @marker.valid?
    end

    # Draws edges, then faces given as loops, and splits nothing that is there. Gives both lists of entities.
    def draw(entities, lines, polygons)
      edges = faces = nil
      entities.build do |builder|
        edges = lines.map { |ends| drawn { builder.add_edge(*native(ends)) } }
        faces = polygons.map { |loops| drawn { add_face(builder, *loops.map { |points| native(points) }) } }
      end
      # A face on the ground plane may point down whatever the order of its corners.
      faces.zip(polygons) do |face, loops|
        face.reverse! if Space.dot(face.normal.to_a, Space.area_vector(loops[0])).negative?
      end
      [edges, faces]
    end

    private

    def native(points)
      points.map { |point| Space.native_point(point) }
    end

    def add_face(builder, outline, *holes)
      holes.empty? ? builder.add_face(outline) : builder.add_face(outline, holes: holes)
    end

    def drawn
      entity = yield
      check
      entity or raise ArgumentError, 'it gave no reason'
    rescue ArgumentError => e
      raise Refusal.new('invalid_geometry', "SketchUp would not draw a face or an edge: #{e.message}",
                        "It takes points within #{Space::MERGE_DISTANCE} mm for one. Draw larger, or make a solid.")
    end
  end
end
