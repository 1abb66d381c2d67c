# frozen_string_literal: true

require 'digest/sha2'
require_relative 'space'

module Semloop
  # What SketchUp's faces measure, in millimetres.
  module Faces
    module_function

    def of(definition)
      definition.entities.grep(Sketchup::Face)
    end

    def loose?(entity)
      entity.is_a?(Sketchup::Face) || entity.is_a?(Sketchup::Edge)
    end

    def positions(owner)
      owner.vertices.map { |vertex| Space.millimetres(vertex.position) }
    end

    # The outline, anticlockwise from the front, then the holes, clockwise.
    def loops(face)
      normal = face.normal.to_a
      face.loops.sort_by { |ring| ring.outer? ? 0 : 1 }.each_with_index.map do |ring, index|
        points = positions(ring)
        Space.dot(normal, Space.area_vector(points)).positive? == index.zero? ? points : points.reverse
      end
    end

    def triangles(face)
      mesh = face.mesh
      points = mesh.points.map { |point| Space.millimetres(point) }
      # Indices count from 1, and are negative on a hidden edge.
      mesh.polygons.map { |polygon| polygon.map { |index| points[index.abs - 1] } }
    end

    # Opening a group and closing it can disturb the last digits, so those are left out.
    def digest(faces)
      corners = Hash.new { |known, vertex| known[vertex] = steps(vertex.position.to_a, 1e-7) }
      rows = faces.map { |face| corners.values_at(*face.vertices).sort.join + steps(face.normal.to_a, 1e-3) }
      Digest::SHA256.hexdigest(rows.sort.join)
    end

    def steps(numbers, step)
      numbers.map { |number| (number.to_f / step).round }.pack('q<*')
    end

    # Whether two lists of polygons have the same area and enclose the same volume.
    def alike?(found, wanted)
      apex = wanted.dig(0, 0, 0)
      area, volume = figures(wanted, apex)
      found_area, found_volume = figures(found, apex)
      (found_area - area).abs <= 1e-5 * area && (found_volume - volume).abs <= 1e-6 * (area**1.5)
    end

    def area_vector(loops)
      loops.map { |points| Space.area_vector(points) }.reduce { |sum, part| Space.plus(sum, part) }
    end

    def figures(polygons, apex)
      vectors = polygons.map { |loops| area_vector(loops) }
      cones = polygons.zip(vectors).map { |loops, vector| Space.dot(Space.minus(loops[0][0], apex), vector) / 3 }
      [vectors.sum { |vector| Space.norm(vector) }, cones.sum]
    end
  end
end
