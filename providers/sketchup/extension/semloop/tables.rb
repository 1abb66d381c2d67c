# frozen_string_literal: true

require 'tmpdir'
require_relative 'base'
require_relative 'space'

module Semloop
  # Materials and tags. SketchUp's undo covers them.
  class Tables
    EXTENSIONS = { "\x89P".b => 'png', "\xFF\xD8".b => 'jpg', 'BM' => 'bmp' }.freeze

    def initialize(model)
      @model = model
    end

    def read
      { materials: declared(@model.materials).to_h { |material| [material.name, row_of(material)] },
        tags: (declared(@model.layers) - [@model.layers[0]]).to_h { |tag| [tag.name, {}] } }
    end

    def write(rows)
      rows.fetch('materials', {}).each do |name, row|
        row ? paint(declare(@model.materials, name), row, rows['images']) : remove(@model.materials, name)
      end
      rows.fetch('tags', {}).each { |name, row| row ? declare(@model.layers, name) : remove(@model.layers, name) }
    end

    private

    def declared(table)
      table.reject { |row| Notes.read(row, 'undeclared') }
    end

    def row_of(material)
      texture = material.texture
      { color: material.color&.to_a&.first(3),
        texture: texture && %i[width height].zip(Space.tidy(Space.millimetres([texture.width, texture.height]))).to_h }
    end

    def declare(table, name)
      row = table[name] || table.add(name)
      if row == @model.layers[0] || row.name != name
        raise Refusal.new('already_exists', "SketchUp keeps the name #{name.inspect} for something else")
      end

      Notes.write(row, 'undeclared', nil)
      row
    end

    # SketchUp would take the row off whatever still has it, such as one face of a solid.
    def remove(table, name)
      row = table[name] or return
      used?(row) ? Notes.write(row, 'undeclared', true) : table.remove(row)
    end

    def used?(row)
      [@model, *@model.definitions].any? do |holder|
        holder.entities.any? do |entity|
          entity.layer == row || entity.material == row || (entity.is_a?(Sketchup::Face) && entity.back_material == row)
        end
      end
    end

    # A colour would tint the texture.
    def paint(material, row, images)
      texture = row['texture']
      return cover(material, texture, images&.[](texture['image'])) if texture

      material.texture = nil
      material.color = Sketchup::Color.new(*row['color']) if row['color']
    end

    # Without an image, the material keeps the one that it has.
    def cover(material, texture, image)
      size = texture.values_at('width', 'height').map { |length| length / Space::INCH }
      return material.texture.size = size unless image

      bytes = image.unpack1('m')
      Dir.mktmpdir('semloop') do |folder|
        file = File.join(folder, "texture.#{EXTENSIONS.fetch(bytes[0, 2])}")
        File.binwrite(file, bytes)
        material.texture = [file, *size]
      end
      material.color = nil
    end
  end
end
