# frozen_string_literal: true

require 'json'

# What every part of the bridge shares.
module Semloop
  # An error that the agent should see, with one of semloop's error kinds.
  class Refusal < StandardError
    def initialize(kind, message, hint = nil)
      super(message)
      @kind = kind
      @hint = hint
    end

    def to_wire
      { kind: @kind, message: message, hint: @hint }
    end
  end

  # An entity in the engine's terms, and what stands for it in SketchUp. `body` is as on the wire, or a Shape.
  Record = Struct.new(:id, :parent, :placement, :properties, :body, :entity) do
    def kind
      return 'shape' if body.is_a?(Shape)

      body.is_a?(Hash) ? body.keys.first : body
    end

    def loose?
      %w[face edge].include?(kind)
    end

    def holder?
      %w[group definition].include?(kind)
    end

    def same?(other)
      !other.nil? && to_a.first(5) == other.to_a.first(5)
    end

    def to_wire
      reading = { id: id, parent: parent, placement: placement, properties: properties, body: body }
      reading[:body] = { facets: body.token } if kind == 'shape'
      reading[:native] = { type: entity.class.name, foreign: true } if kind == 'foreign'
      reading
    end

    def with(**changes)
      dup.tap { |copy| changes.each { |field, value| copy[field] = value } }
    end
  end

  # What the bridge writes on entities, in a dictionary of its own. Undo, copies and saved files carry it along.
  module Notes
    DICTIONARY = 'semloop'

    module_function

    def read(entity, key)
      text = entity.get_attribute(DICTIONARY, key)
      JSON.parse(text) if text.is_a?(String)
    rescue JSON::ParserError
      nil
    end

    def write(entity, key, value)
      entity.set_attribute(DICTIONARY, key, value.nil? ? nil : JSON.generate(value))
    end

    # A hidden guide point that is no part of the model.
    def add_marker(entities)
      entities.add_cpoint(Geom::Point3d.new(0, 0, 0)).tap do |point|
        point.hidden = true
        write(point, 'marker', true)
      end
    end

    def marker?(entity)
      entity.is_a?(Sketchup::ConstructionPoint) && read(entity, 'marker')
    end
  end

  # Connections and the places of faults, for `semloop support-bundle`. It holds no token, name or geometry.
  class Log
    MOST_BYTES = 1 << 20

    def initialize(file)
      @file = file
    end

    def add(text)
      mode = File.size?(@file).to_i > MOST_BYTES ? 'w' : 'a'
      File.open(@file, mode, 0o600) { |log| log.puts("#{Time.now.utc.strftime('%FT%TZ')} #{text}") }
    rescue SystemCallError
      nil
    end

    def fault(error)
      add("#{error.class} at #{error.backtrace.first(6).map { |place| File.basename(place) }.join(' < ')}")
    end
  end

  # SecureRandom can stall SketchUp for minutes on Windows. This asks the system, and loads no OpenSSL.
  def self.random_hex(bytes)
    Random.urandom(bytes).unpack1('H*')
  end

  # On Windows, SketchUp gives this path the wrong encoding.
  def self.own_folder
    File.dirname(__FILE__.dup.force_encoding('UTF-8'))
  end
end
