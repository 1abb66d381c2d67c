# frozen_string_literal: true

# What the double's classes share, and the switches that tests turn.
module Double
  # In inches, as are all its lengths.
  TOLERANCE = 0.001

  class << self
    # `traps` may have :silent_abort (after so many faces), :reenter, :broken_abort, :plain_subtract and :not_pro.
    attr_reader :traps, :counts, :timers, :observers
    attr_accessor :platform, :models

    def lacks(what)
      raise NotImplementedError, "not in this double: #{what}"
    end

    def expect(value, *kinds)
      raise TypeError, "#{value.class} is no #{kinds.join(' or ')}" unless kinds.any? { |kind| value.is_a?(kind) }

      value
    end

    def tick
      counts[:depth] += 1
      counts[:deepest] = [counts[:deepest], counts[:depth]].max
      timers.dup.each_value(&:call)
    ensure
      counts[:depth] -= 1
    end

    def area_vector(points)
      base = points[0]
      [[1, 2], [2, 0], [0, 1]].map do |i, j|
        (2...points.size).sum do |last|
          one, two = points[last - 1, 2]
          (((one[i] - base[i]) * (two[j] - base[j])) - ((one[j] - base[j]) * (two[i] - base[i]))) / 2.0
        end
      end
    end

    def dot(one, two)
      (one[0] * two[0]) + (one[1] * two[1]) + (one[2] * two[2])
    end
  end

  @traps = {}
  @counts = Hash.new(0)
  @timers = {}
  @observers = {}
  @platform = :platform_win

  # Fields that undo covers.
  module Fields
    def field(name, reader: name, kinds: nil)
      define_method(reader) { _get(name) }
      define_method("#{name}=") { |value| _set(name, Double.expect(value, *kinds)) } if kinds
    end

    def flag(name)
      field(name, reader: "#{name}?", kinds: [TrueClass, FalseClass])
    end
  end

  # Three numbers.
  module Triple
    def self.included(owner)
      owner.define_method(:initialize) do |along_x, along_y, along_z|
        @parts = [Float(along_x), Float(along_y), Float(along_z)]
      end
      owner.define_method(:to_a) { @parts.dup }
    end
  end

  # What a group and an instance both have.
  module Placed
    def self.included(owner)
      owner.field :definition
      owner.field :name, kinds: [String]
      owner.field :transformation, kinds: [Geom::Transformation]
      owner.flag :locked
    end
  end

  # Attribute dictionaries, for entities and the model.
  module Attributes
    def self.included(owner)
      owner.define_method(:get_attribute) { |dictionary, key| _get(:attributes)[[dictionary, key]] }
      owner.define_method(:set_attribute) do |dictionary, key, value|
        Double.expect(value, String, Numeric, NilClass, TrueClass, FalseClass, Array)
        _set(:attributes, _get(:attributes).merge([dictionary, key] => value))
      end
    end
  end
end

module Geom
  # A place.
  class Point3d
    include Double::Triple
  end

  # A direction.
  class Vector3d
    include Double::Triple
  end

  # Sixteen numbers, a column at a time.
  class Transformation
    def initialize(numbers)
      raise ArgumentError, 'a transformation has 16 numbers' unless numbers.size == 16

      @numbers = numbers.map { |number| Float(number) }
    end

    def to_a
      @numbers.dup
    end

    def _apply(point)
      Array.new(3) do |row|
        (Double.dot(@numbers.values_at(row, row + 4, row + 8), point) + @numbers[row + 12]) / @numbers[15]
      end
    end

    def self._shift(offset)
      new([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *offset, 1])
    end
  end

  # Indices count from 1, and are negative on a hidden edge.
  class PolygonMesh
    attr_reader :points, :polygons

    def initialize(points)
      @points = points
      @polygons = (2...points.size).map { |index| [1, index, -(index + 1)] }
    end
  end
end
