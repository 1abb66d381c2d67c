# frozen_string_literal: true

require 'zlib'
require_relative 'entities'

PAGE_USE_CAMERA = 1

module Double
  # What the model's lists share. Undo covers their rows.
  module Table
    def self.included(owner)
      owner.include(Enumerable)
      owner.define_method(:each) { |&block| @rows.values.each(&block) }
    end

    def initialize(model)
      @model = model
      @rows = {}
    end

    def _find(key)
      key.is_a?(Integer) ? to_a[key] : find { |row| row.name == key }
    end

    def _free_name(name)
      taken = map(&:name)
      taken.include?(name) ? (1..).lazy.map { |number| "#{name}##{number}" }.find { |it| !taken.include?(it) } : name
    end

    def _add(kind, name, **state)
      kind.new(@model, name: name, **state).tap { |row| @model._write(@rows, row.persistent_id, row) }
    end

    def _remove(row)
      row._set(:alive, nil)
      @model._write(@rows, row.persistent_id, nil)
      true
    end

    def _strip(row, replacement)
      [@model, *@model.definitions].flat_map { |holder| holder.entities.to_a }.each do |entity|
        entity._state.select { |_, value| value == row }.each_key { |key| entity._set(key, replacement) }
      end
      _remove(row)
    end
  end
end

module Sketchup
  # Groups' definitions are among them.
  class DefinitionList
    include Double::Table

    def add(name)
      _add(ComponentDefinition, _free_name(name), group: false)
    end

    def remove(definition)
      (definition.instances + definition.entities.reject { |entity| entity.is_a?(Face) }).each(&:erase!)
      _remove(definition)
    end

    def _add_group
      _add(ComponentDefinition, "Group##{Double.counts[:groups] += 1}", group: true)
    end

    # At each commit, what is empty goes, and so does a group's definition that nothing shows.
    def _purge
      idle = select { |definition| definition.entities.none? || (definition.group? && definition.instances.empty?) }
      idle.each do |definition|
        definition.instances.each(&:erase!)
        definition.entities.erase_entities(definition.entities.to_a)
        _remove(definition)
      end
      _purge unless idle.empty?
    end
  end

  # The first is the default tag.
  class Layers
    include Double::Table

    def [](key)
      _find(key)
    end

    def add(name)
      self[name] || _add(Layer, name)
    end

    def remove(layer)
      _strip(layer, self[0])
    end
  end

  # Removing one unpaints what has it.
  class Materials
    include Double::Table

    def [](key)
      _find(key)
    end

    def add(name)
      _add(Material, _free_name(name), color: Color.new(0, 0, 0))
    end

    def remove(material)
      _strip(material, nil)
    end
  end

  # Red, green, blue and alpha.
  class Color
    def initialize(red, green, blue)
      @parts = [red, green, blue, 255].each { |part| Double.expect(part, Integer) }
    end

    def to_a
      @parts.dup
    end
  end

  # An image, with the size of one tile.
  class Texture < Entity
    field :width
    field :height

    def size=(size)
      %i[width height].zip(size) { |key, length| _set(key, length) }
    end
  end

  # A colour, and perhaps a texture.
  class Material
    field :color, kinds: [Color, NilClass]
    field :texture

    def texture=(given)
      file, width, height = given
      _set(:texture, file && Texture.new(_model, image: File.binread(file), width: width, height: height))
    end
  end

  # Undo does not cover it.
  class Camera
    attr_reader :eye, :target, :up
    attr_accessor :aspect_ratio, :fov, :height

    def initialize(eye, target, upward, perspective)
      @eye, @target = [eye, target].each { |point| Double.expect(point, Geom::Point3d) }
      @up = Double.expect(upward, Geom::Vector3d)
      @perspective = perspective
      @aspect_ratio = 0.0
      @fov = 30.0
      @height = 100.0
    end

    def perspective?
      @perspective
    end

    def fov_is_height?
      aspect_ratio.zero?
    end
  end

  # The model's window.
  class View
    attr_accessor :camera
    attr_reader :vpwidth, :vpheight

    def initialize
      @camera = Camera.new(Geom::Point3d.new(0, -200, 0), Geom::Point3d.new(0, 0, 0), Geom::Vector3d.new(0, 0, 1), true)
      @vpwidth = 1600
      @vpheight = 900
    end

    # A black PNG.
    def write_image(options)
      file, width, height = options.fetch_values(:filename, :width, :height)
      chunks = [['IHDR', [width, height, 8, 0, 0, 0, 0].pack('N2C5')],
                ['IDAT', Zlib.deflate("\0" * ((width + 1) * height))], ['IEND', '']]
      body = chunks.map { |kind, data| [data.size, kind + data, Zlib.crc32(kind + data)].pack('Na*N') }
      File.binwrite(file, "\x89PNG\r\n\x1A\n".b + body.join).positive?
    end
  end

  # A scene. Undo does not cover it.
  class Page
    attr_reader :name, :camera

    def initialize(name, view)
      @name = name
      @view = view
    end

    def update(flags)
      @camera = @view.camera.dup if flags.anybits?(PAGE_USE_CAMERA)
      true
    end

    def use_camera?
      !@camera.nil?
    end
  end

  # The scenes. Undo does not cover them.
  class Pages
    include Double::Table

    def [](key)
      _find(key)
    end

    def add(name, flags)
      Page.new(name, @model.active_view).tap { |page| (@rows[page] = page).update(flags) }
    end

    def erase(page)
      !@rows.delete(page).nil?
    end
  end

  # What a person has picked.
  class Selection
    include Double::Table

    def add(entities)
      entities.each { |entity| @rows.delete(entity) { @rows[entity] = entity } }.size
    end

    def clear
      @rows.clear
    end
  end
end
