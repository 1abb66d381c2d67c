# frozen_string_literal: true

require_relative 'base'

module Semloop
  # The engine's ids for SketchUp's entities.
  #
  # An entity's place is its parent's id with its persistent id, because copied groups share their members. Ours carry a
  # note of their id and place, so a copy, which inherits the note, is told from the original. A person's are not
  # written on, since a read must not add to the undo list: their ids are kept here, and saved with the next commit.
  class Identities
    def self.place(parent, entity)
      "#{parent}/#{entity.persistent_id}"
    end

    def self.stamp(entity, id, parent)
      Notes.write(entity, 'id', [id, place(parent, entity)])
    end

    def initialize(model)
      @given = Notes.read(model, 'ids') || {}
      @next_id = Notes.read(model, 'next_id') || 1
    end

    def reserve(next_id)
      @next_id = [@next_id, next_id].max
    end

    # Maps one context's entities to ids that are not in `taken`, and adds those. `known` has the earlier records.
    def assign(parent, entities, taken, known)
      ids = {}
      choices = [method(:own), ->(_, entity) { moved(parent, entity, known) }, method(:fresh)]
      choices.each do |choice|
        (entities - ids.keys).each do |entity|
          id = choice.call(parent, entity)
          next if id.nil? || taken.key?(id)

          taken[ids[entity] = id] = true
          keep(parent, entity, id)
        end
      end
      ids
    end

    def notes(records)
      reserve((records.keys.max || 0) + 1)
      { 'next_id' => @next_id, 'ids' => @given.select { |_, id| records.key?(id) } }
    end

    private

    def own(parent, entity)
      id, place = Notes.read(entity, 'id')
      here = Identities.place(parent, entity)
      place == here ? id : @given[here]
    end

    # SketchUp gives an entity a new persistent id when a person groups it, or edits one of two copied groups.
    def moved(parent, entity, known)
      id, = Notes.read(entity, 'id')
      last = known[id]
      id if last && (last.parent == parent || !last.entity.valid?)
    end

    def fresh(_parent, _entity)
      (@next_id += 1) - 1
    end

    def keep(parent, entity, id)
      reserve(id + 1)
      @given[Identities.place(parent, entity)] = id unless own(parent, entity) == id
    end
  end
end
