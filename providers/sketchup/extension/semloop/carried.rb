# frozen_string_literal: true

require_relative 'base'

module Semloop
  # What an entity has that the engine does not know of, on its way to the entity that replaces it.
  class Carried
    def initialize(old, record)
      @attributes = []
      return unless record&.kind == old.kind

      entity = old.entity
      refuse_positioned_texture(old) if old.kind == 'face'
      @softness = [entity.soft?, entity.smooth?] if old.kind == 'edge'
      entity.attribute_dictionaries&.each do |dictionary|
        next if dictionary.name == Notes::DICTIONARY

        dictionary.each_pair { |key, value| @attributes << [dictionary.name, key, value] }
      end
    end

    def give_to(entity)
      @attributes.each { |dictionary, key, value| entity.set_attribute(dictionary, key, value) }
      entity.soft, entity.smooth = @softness if @softness
    end

    private

    def refuse_positioned_texture(old)
      return unless [true, false].any? { |front| old.entity.texture_positioned?(front) }

      raise Refusal.new('unsupported_geometry_action',
                        "face #{old.id} would have to be drawn again, and would lose the position of its texture",
                        'Make this edit in SketchUp, or reset the position of the texture there.')
    end
  end
end
