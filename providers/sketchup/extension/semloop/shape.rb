# frozen_string_literal: true

require 'digest/sha2'
require_relative 'patches'

module Semloop
  # A solid's facets as on the wire, in millimetres. The engine measures them.
  class Shape
    # Of the largest coordinate: how far from flat a face can be by rounding.
    FLATNESS = 1e-11
    # An edge is a sliver if it is shorter than this share of the shape, and than this many millimetres.
    SLIVER_SHARE = 1e-6
    LONGEST_SLIVER = 1e-4

    attr_reader :facets, :token
    # The definition that shows it, once there is one, and the placement from that one's frame to the shape's.
    attr_accessor :definition, :frame

    def initialize(facets, token = nil)
      @facets = facets
      @token = token || Digest::SHA256.hexdigest(JSON.generate(facets))
    end

    def ==(other)
      other.is_a?(Shape) && token == other.token
    end

    def noise
      facets['noise'] || 0.0
    end

    def triangles
      facets['mesh']['triangles'].map { |corners| facets['mesh']['points'].values_at(*corners) }
    end

    # Each is a Patches::Polygon.
    def polygons
      @polygons ||= begin
        points = facets['mesh']['points']
        Patches.new(points, without_slivers(points), FLATNESS * points.flatten.map(&:abs).max).polygons
      end
    end

    # The index of the face, flat or curved, that a polygon is part of.
    def face_of(polygon)
      facets.dig('face_of', polygon.triangle) || polygon.triangle
    end

    private

    # The triangles, with the ends of each sliver of an edge made one point. No enlargement would show such an edge.
    def without_slivers(points)
      joined = {}
      root = ->(index) { joined.key?(index) ? root.call(joined[index]) : index }
      slivers(points).each do |side|
        first, last = side.map(&root).minmax
        joined[last] = first unless first == last
      end
      facets['mesh']['triangles'].map { |corners| corners.map(&root) }
    end

    def slivers(points)
      limit = [SLIVER_SHARE * points.transpose.map { |axis| axis.max - axis.min }.max, LONGEST_SLIVER].min
      sides = facets['mesh']['triangles'].flat_map { |corners| Space.sides(corners) }
      sides.select { |from, to| Space.distance(points[from], points[to]) < limit }
    end
  end
end
