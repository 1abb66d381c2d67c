# frozen_string_literal: true

require_relative 'base'

module Semloop
  # An entity's properties. Those that SketchUp has no place for, such as a face's name, are kept in a note.
  module Properties
    LOOK = %w[tag material hidden casts_no_shadows receives_no_shadows].freeze

    module_function

    def native_keys(entity)
      case entity
      when Sketchup::ComponentDefinition then %w[name]
      when Sketchup::Group, Sketchup::ComponentInstance then LOOK + %w[name locked]
      when Sketchup::Face then LOOK + %w[back_material]
      else LOOK
      end
    end

    def read(entity, model)
      note = Notes.read(entity, 'properties') || {}
      found = native_keys(entity).to_h { |key| [key, get(entity, key, model)] }
      note.fetch('renamed', {}).each { |key, (given, shown)| found[key] = given if found[key] == shown }
      note.fetch('kept', {}).merge(found).select { |_, value| value }
    end

    def write(entity, properties, model)
      keys = native_keys(entity)
      keys.each { |key| set(entity, key, properties[key], model) unless get(entity, key, model) == properties[key] }
      note = { 'kept' => properties.reject do |key, _|
                           keys.include?(key)
                         end, 'renamed' => renamed(entity, properties, model) }
      note = nil if note.values.all?(&:empty?)
      Notes.write(entity, 'properties', note) unless note == Notes.read(entity, 'properties')
    end

    # SketchUp numbers a definition's name if a group's has taken it, and its default tag has a name of its own.
    def renamed(entity, properties, model)
      key = entity.is_a?(Sketchup::ComponentDefinition) ? 'name' : 'tag'
      shown = get(entity, key, model)
      is_expected = key == 'name' || properties[key] == model.layers[0].name
      is_expected && shown != properties[key] ? { key => [properties[key], shown] } : {}
    end

    def get(entity, key, model)
      case key
      when 'name' then entity.name unless entity.name.empty?
      when 'tag' then entity.layer.name unless entity.layer == model.layers[0]
      when 'material' then entity.material&.name
      when 'back_material' then entity.back_material&.name
      else flag(entity, key) || nil
      end
    end

    def flag(entity, key)
      case key
      when 'hidden' then entity.hidden?
      when 'locked' then entity.locked?
      when 'casts_no_shadows' then !entity.casts_shadows?
      else !entity.receives_shadows?
      end
    end

    def set(entity, key, value, model)
      case key
      when 'name' then entity.name = value || ''
      when 'tag' then entity.layer = value ? row(model.layers, value) : model.layers[0]
      when 'material' then entity.material = value && row(model.materials, value)
      when 'back_material' then entity.back_material = value && row(model.materials, value)
      else set_flag(entity, key, value == true)
      end
    end

    def set_flag(entity, key, value)
      case key
      when 'hidden' then entity.hidden = value
      when 'locked' then entity.locked = value
      when 'casts_no_shadows' then entity.casts_shadows = !value
      else entity.receives_shadows = !value
      end
    end

    # The engine can assign a tag or a material that it has not declared. SketchUp cannot.
    def row(table, name)
      table[name] || table.add(name).tap { |added| Notes.write(added, 'undeclared', true) }
    end
  end
end
