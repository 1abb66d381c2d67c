# frozen_string_literal: true

require_relative 'space'

module Semloop
  # Joins triangles into the flat faces that SketchUp draws.
  class Patches
    # `loops` are lists of points, the outline first. `triangle` is the index of one of those that it covers.
    Polygon = Struct.new(:loops, :triangle)

    def initialize(points, triangles, flatness)
      @points = points
      @triangles = triangles
      @flatness = flatness
      @areas = triangles.map { |corners| area_vector(corners) }
      @users = Hash.new { |all, side| all[side] = [] }
      @proper = triangles.each_index.select { |index| triangles[index].uniq.size == 3 }
      @proper.each { |index| Space.sides(triangles[index]).each { |from, to| users(from, to) << index } }
    end

    # Each region grows from its largest triangle, whose plane is the best known.
    def polygons
      @taken = []
      seeds = @proper.sort_by { |index| [-Space.norm(@areas[index]), index] }
      seeds.flat_map { |seed| @taken[seed] ? [] : outlines(region(seed)) }
    end

    private

    # The triangles that run along a side in this direction.
    def users(from, to)
      @users[(from * @points.size) + to]
    end

    def area_vector(corners)
      Space.area_vector(@points.values_at(*corners))
    end

    def region(seed)
      @taken[seed] = true
      members = [seed]
      members.each do |member|
        joining = neighbours(member).select { |other| !@taken[other] && flat?(seed, other) }
        joining.each { |other| @taken[other] = true }
        members.concat(joining)
      end
    end

    def neighbours(index)
      joints = Space.sides(@triangles[index]).select { |from, to| users(from, to).one? && users(to, from).one? }
      joints.map { |from, to| users(to, from)[0] }.uniq
    end

    def flat?(seed, other)
      origin = @points[@triangles[seed][0]]
      normal = Space.unit(@areas[seed])
      heights = @points.values_at(*@triangles[other]).map { |point| Space.dot(normal, Space.minus(point, origin)) }
      is_folded_back = Space.dot(normal, @areas[other]) < -@flatness * Math.sqrt(Space.norm(@areas[seed]))
      !is_folded_back && heights.all? { |height| height.abs <= @flatness }
    end

    # A region whose border touches itself is no polygon, and stays as triangles.
    def outlines(region)
      return [Polygon.new([@points.values_at(*@triangles[region[0]])], region[0])] if region.one?

      sides = region.flat_map { |index| Space.sides(@triangles[index]) }
      border = sides - sides.map(&:reverse)
      return region.map { |index| polygon([@triangles[index]], index) } if border.uniq(&:first).size < border.size

      [polygon(loops(border.to_h), region[0])]
    end

    def polygon(loops, triangle)
      outline_first = loops.sort_by { |corners| -Space.dot(@areas[triangle], area_vector(corners)) }
      Polygon.new(outline_first.map { |corners| @points.values_at(*corners) }, triangle)
    end

    def loops(onward)
      found = []
      until onward.empty?
        corners = [onward.first[0]]
        corners << onward.delete(corners.last) while onward.key?(corners.last)
        found << corners[0...-1]
      end
      found
    end
  end
end
