# frozen_string_literal: true

require 'digest/sha2'
require_relative 'patches'

module Semloop
  # A solid's facets as on the wire, in millimetres. The engine measures them.
  class Shape
    # Of the largest coordinate: how far from flat a face can be by rounding.
    FLATNESS = 1e-11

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
        points, triangles = facets['mesh'].values_at('points', 'triangles')
        Patches.new(points, triangles, FLATNESS * points.flatten.map(&:abs).max).polygons
      end
    end

    # The index of the face, flat or curved, that a polygon is part of.
    def face_of(polygon)
      facets.dig('face_of', polygon.triangle)
    end
  end
end
