# frozen_string_literal: true

require_relative 'base'

module Semloop
  # How some records differ from the model. SketchUp cannot move an entity to another context or redraw a face in
  # place, so such an entity is made again under the same id.
  class Edit
    # Maps ids to records, or to nil for what must go.
    attr_reader :wanted

    def initialize(ledger, wanted)
      @ledger = ledger
      @wanted = wanted.reject { |id, record| record ? record.same?(ledger[id]) : ledger[id].nil? }
      old = @wanted.keys.filter_map { |id| ledger[id] }.reject { |record| stays?(record) }
      old += orphans(old)
      old += faces_on(old.select { |record| record.kind == 'edge' })
      @replaced = old.to_h { |record| [record.id, record] }
      @replaced.each_key { |id| @wanted[id] = self[id] }
    end

    # The record as it will be.
    def [](id)
      @wanted.fetch(id) { @ledger[id] }
    end

    def records
      @wanted.values.compact
    end

    # The records whose entities cannot stay.
    def replaced
      @replaced.values
    end

    # Those of them that must be erased, since they do not go with their parent.
    def departing
      replaced.select { |old| old.parent.nil? || self[old.id] || self[old.parent] }
    end

    def new?(id)
      @replaced.key?(id) || @ledger[id].nil?
    end

    # The parents of all that changes.
    def contexts
      (records + departing).map(&:parent).uniq
    end

    # The contexts that last, and whose faces or edges change.
    def drawings
      parents = (records + departing).select(&:loose?).map(&:parent).uniq
      parents.select { |parent| parent.nil? || self[parent]&.holder? }
    end

    private

    def stays?(old)
      record = @wanted[old.id]
      record && old.parent == record.parent && old.body == record.body
    end

    def orphans(old)
      recast = old.select { |record| self[record.id] && self[record.id].kind != record.kind }
      recast.flat_map { |record| @ledger.members(record.id) }
    end

    # An edge takes its faces with it.
    def faces_on(edges)
      gone = edges.to_h { |edge| [edge.id, true] }
      near = edges.map(&:parent).uniq.flat_map { |parent| @ledger.members(parent) }
      near.select { |record| record.kind == 'face' && record.body['face']['edges'].any?(&gone) }
    end
  end
end
