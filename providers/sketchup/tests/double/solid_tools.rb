# frozen_string_literal: true

require_relative 'entities'

module Double
  # Booleans of solids whose faces are all square to the axes: space is cut into cells, and each is in or out.
  class Cells
    MOST = 60_000

    def initialize(solids)
      @solids = solids
      @cuts = solids.flatten(3).transpose.map { |values| distinct(values) }
      Double.lacks('booleans of this many faces') if @cuts.map(&:size).reduce(:*) > MOST
    end

    # The sides of the cells that the block keeps, told whether each solid has the cell.
    def skin
      first, second = @solids.map { |solid| cells(solid) }
      kept = first.merge(second).select { |cell, _| yield(first.key?(cell), second.key?(cell)) }
      kept.keys.product([0, 1, 2], [-1, 1]).filter_map do |cell, axis, way|
        side(cell, axis, way) unless kept.key?(cell.dup.tap { |beyond| beyond[axis] += way })
      end
    end

    private

    def distinct(values)
      values.sort.slice_when { |one, two| two - one > TOLERANCE }.map(&:first)
    end

    # Each wall that faces along x turns every cell beyond it, in its rows, from out to in or back.
    def cells(solid)
      indexed = solid.map { |loops| loops.map { |points| points.map { |point| index_of(point) } } }
      walls = indexed.group_by { |loops| axis_of(loops) }
      inside = {}
      walls.fetch(0).each do |loops|
        (loops[0][0][0]...@cuts[0].size).to_a.product(rows(loops)) do |along, row|
          inside.delete([along, *row]) { |cell| inside[cell] = true }
        end
      end
      inside
    end

    def index_of(point)
      point.zip(@cuts).map { |value, cuts| cuts.rindex { |cut| cut <= value } }
    end

    def axis_of(loops)
      axes = loops.flatten(1).transpose
      axes.index { |values| values.uniq.one? } || Double.lacks('booleans of slanted faces')
    end

    # The rows of cells that pass through a wall.
    def rows(loops)
      sides = loops.flat_map { |points| points.zip(points.rotate) }
      across, up = [1, 2].map { |axis| Range.new(*loops[0].map { |point| point[axis] }.minmax, true).to_a }
      across.product(up).select { |y, z| sides.count { |from, to| left_of?(from, to, y + 0.5, z + 0.5) }.odd? }
    end

    # The offset keeps a diagonal from passing through the middle of a cell.
    def left_of?(from, to, across, height)
      from, to = [from, to].sort_by(&:last)
      height.between?(from[2],
                      to[2]) && from[1] + ((to[1] - from[1]) * (height - from[2]) / (to[2] - from[2])) < across + 1e-7
    end

    def side(cell, axis, way)
      corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map do |steps|
        offsets = [way.positive? ? 1 : 0, *steps].rotate(-axis)
        Array.new(3) { |index| @cuts[index][cell[index] + offsets[index]] }
      end
      way.positive? ? corners : corners.reverse
    end
  end
end

module Sketchup
  # Each tool consumes both operands, and gives a new group with an origin of its own and no name or attributes.
  class Group
    def union(other)
      _combine(other) { |mine, theirs| mine || theirs }
    end

    def intersect(other)
      _combine(other) { |mine, theirs| mine && theirs }
    end

    def subtract(other)
      _combine(other) { |mine, theirs| Double.traps[:plain_subtract] ? mine && !theirs : theirs && !mine }
    end

    def manifold?
      uses = _faces.flat_map(&:edges).tally
      definition.entities.all? { |entity| entity.is_a?(Face) || uses[entity] == 2 }
    end

    def volume
      return -1.0 unless manifold?

      _polygons.flatten(1).sum { |points| Double.dot(points[0], Double.area_vector(points)) }.abs / 3
    end

    def _faces
      definition.entities.grep(Face)
    end

    def _polygons
      _faces.map { |face| face._points.map { |points| points.map { |point| transformation._apply(point) } } }
    end

    def _combine(other, &keeps)
      return unless manifold? && Double.expect(other, Group).manifold? && parent == other.parent

      sides = Double::Cells.new([_polygons, other._polygons]).skin(&keeps)
      return if sides.empty?

      entities = parent.entities
      entities.erase_entities([self, other])
      entities.add_group.tap { |result| result._fill(sides) }
    end

    def _fill(sides)
      origin = sides.dig(0, 0)
      self.transformation = Geom::Transformation._shift(origin)
      definition.entities.build do |builder|
        sides.each do |corners|
          face = builder.add_face(corners.map { |at| Geom::Point3d.new(*at.zip(origin).map { |to, from| to - from }) })
          face.reverse! if Double.dot(face.normal.to_a, Double.area_vector(corners)).negative?
        end
      end
    end
  end
end
