# frozen_string_literal: true

require_relative 'identities'
require_relative 'reader'

module Semloop
  # The model as it was last read, and what has changed in it since the engine last asked.
  class Ledger
    attr_reader :model, :identities

    def initialize(model)
      @model = model
      @identities = Identities.new(model)
      @records = {}
      @members = Hash.new { |all, parent| all[parent] = {} }
      @touched = {}
    end

    def [](id)
      @records[id]
    end

    def ids
      @records.keys
    end

    def members(parent)
      @records.values_at(*@members[parent].keys)
    end

    def entities_of(parent, holder = parent && self[parent].entity)
      return model.entities unless parent

      (holder.is_a?(Sketchup::ComponentDefinition) ? holder : holder.definition).entities
    end

    # Reads everything afresh.
    def survey
      @reader = Reader.new(model)
      taken = {}
      components = model.definitions.reject { |definition| definition.group? || definition.image? }
      @definitions = identities.assign(nil, components, taken, @records)
      found = @definitions.map { |definition, id| @reader.single(id, nil, definition, @definitions) }
      found.concat(read_context(nil, model.entities, taken))
      found.each do |record|
        next unless record.holder?

        found.concat(read_context(record.id, entities_of(record.id, record.entity), taken))
      end
      replace(ids, found)
    end

    # Reads what an edit wrote, given as records or nil by id, and all the loose geometry of some contexts.
    def refresh(written, contexts)
      rigid = written.values.compact.reject(&:loose?)
      rigid.each { |record| learn(record) }
      replace(written.keys, rigid.map { |one| @reader.single(one.id, one.parent, one.entity, @definitions) })
      contexts.each { |parent| refresh_loose(parent) }
    end

    # The ids that changed since the last call.
    def take_touched
      @touched.keys.sort.tap { @touched = {} }
    end

    # The notes that the model needs, so that these ids outlast SketchUp.
    def notes
      identities.notes(@records)
    end

    private

    def learn(record)
      @definitions[record.entity] = record.id if record.kind == 'definition'
      @reader.learn(record.body) if record.kind == 'shape'
    end

    # SketchUp may have joined or split the neighbours of what was drawn.
    def refresh_loose(parent)
      old = members(parent).select(&:loose?).map(&:id)
      loose = entities_of(parent).select { |entity| Faces.loose?(entity) }
      replace(old, @reader.context(parent, identities.assign(parent, loose, {}, {}), @definitions))
    end

    def read_context(parent, entities, taken)
      listed = entities.reject { |entity| Notes.marker?(entity) }
      @reader.context(parent, identities.assign(parent, listed, taken, @records), @definitions)
    end

    def replace(old_ids, found)
      (old_ids - found.map(&:id)).each { |id| store(id, nil) }
      found.each { |record| store(record.id, record) }
    end

    def store(id, record)
      old = @records.delete(id)
      @members[old.parent].delete(id) if old
      @touched[id] = true unless record&.same?(old)
      return unless record

      @records[id] = record
      @members[record.parent][id] = true
    end
  end
end
