# frozen_string_literal: true

module Semloop
  # Arithmetic on plain arrays, since SketchUp's own points compare loosely and its vectors refuse to be short.
  # A placement is three matrix columns, then a translation.
  module Space
    INCH = 25.4
    # SketchUp takes points that are closer than this many millimetres for one.
    MERGE_DISTANCE = 0.0254
    IDENTITY = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0].freeze

    module_function

    def plus(one, two)
      [one[0] + two[0], one[1] + two[1], one[2] + two[2]]
    end

    def minus(one, two)
      [one[0] - two[0], one[1] - two[1], one[2] - two[2]]
    end

    def times(numbers, factor)
      numbers.map { |number| number * factor }
    end

    def dot(one, two)
      (one[0] * two[0]) + (one[1] * two[1]) + (one[2] * two[2])
    end

    def cross(one, two)
      [(one[1] * two[2]) - (one[2] * two[1]), (one[2] * two[0]) - (one[0] * two[2]),
       (one[0] * two[1]) - (one[1] * two[0])]
    end

    def norm(vector)
      Math.sqrt(dot(vector, vector))
    end

    def unit(vector)
      size = norm(vector)
      size.zero? ? vector : vector.map { |part| part / size }
    end

    def distance(one, two)
      norm(minus(one, two))
    end

    # The normal of a flat loop, as long as its area.
    def area_vector(points)
      sum = cross(minus(points[1], points[0]), minus(points[2], points[0]))
      3.upto(points.size - 1) do |index|
        sum = plus(sum, cross(minus(points[index - 1], points[0]), minus(points[index], points[0])))
      end
      times(sum, 0.5)
    end

    def sides(corners)
      corners.zip(corners.rotate)
    end

    def turn(placement, vector)
      Array.new(3) { |row| dot(placement.values_at(row, row + 3, row + 6), vector) }
    end

    def place(placement, point)
      plus(turn(placement, point), placement.last(3))
    end

    def compose(outer, inner)
      inner.first(9).each_slice(3).flat_map { |column| turn(outer, column) } + place(outer, inner.last(3))
    end

    def determinant(placement)
      dot(placement[0, 3], cross(placement[3, 3], placement[6, 3]))
    end

    def inverse(placement)
      x, y, z, shift = placement.each_slice(3).to_a
      size = determinant(placement)
      linear = [cross(y, z), cross(z, x), cross(x, y)].transpose.flatten.map { |part| part / size }
      linear + turn(linear, shift).map(&:-@)
    end

    def scaling(factor)
      times(IDENTITY, factor)
    end

    # Drops the last digits, which the way through inches has disturbed.
    def tidy(numbers)
      numbers.map { |number| format('%.14g', number.round(12)).to_f + 0.0 }
    end

    # Whether two lists differ by no more than rounding.
    def near?(one, two)
      return false unless one.is_a?(Array) && one.size == two.size && one.all?(Numeric)

      slack = 1e-10 + (1e-13 * two.map(&:abs).max)
      one.zip(two).all? { |first, second| (first - second).abs <= slack }
    end

    def millimetres(point)
      point.to_a.map { |part| part.to_f * INCH }
    end

    def native_point(point)
      Geom::Point3d.new(*point.map { |part| part / INCH })
    end

    def native_transformation(placement)
      x, y, z, shift = placement.each_slice(3).to_a
      Geom::Transformation.new([*x, 0.0, *y, 0.0, *z, 0.0, *shift.map { |part| part / INCH }, 1.0])
    end

    # SketchUp may keep an even scale in the last of the 16 numbers.
    def placement_of(instance)
      numbers = instance.transformation.to_a.map(&:to_f)
      x, y, z, shift = numbers.map { |part| part / numbers.last }.each_slice(4).map { |column| column.first(3) }
      x + y + z + times(shift, INCH)
    end
  end
end
