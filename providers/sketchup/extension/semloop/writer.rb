# frozen_string_literal: true

require_relative 'carried'
require_relative 'edit'
require_relative 'ledger'

module Semloop
  # Makes the model match some records.
  class Writer
    def initialize(ledger, operation, wanted)
      @ledger = ledger
      @operation = operation
      @model = ledger.model
      @edit = Edit.new(ledger, wanted)
      @made = {}
    end

    def write
      @edit.contexts.each { |parent| unshare(parent) }
      @carried = @edit.replaced.to_h { |old| [old.id, Carried.new(old, @edit[old.id])] }
      rebuild
      @edit.records.each { |record| dress(record) }
      (@edit.contexts.compact | @made.keys).each { |id| keep_alive(@edit[id]) }
      @ledger.refresh(written, @edit.drawings)
    end

    private

    def rebuild
      loose, rigid = @edit.departing.partition(&:loose?)
      # Two faces would merge when the edge between them went.
      loose.partition { |record| record.kind == 'face' }.each { |records| erase(records) }
      @edit.records.select(&:loose?).group_by(&:parent).each { |parent, records| draw(parent, records) }
      @edit.records.each { |record| entity(record.id) }
      erase(rigid)
    end

    def written
      @edit.wanted.to_h { |id, record| [id, record&.with(entity: entity(id))] }
    end

    # Groups that a person copied share their members until one is edited.
    def unshare(id)
      return unless id && @ledger[id]&.kind == 'group'

      unshare(@ledger[id].parent)
      group = @ledger[id].entity
      return if group.definition.instances.one?

      members = @ledger.members(id)
      members.each { |member| Notes.write(member.entity, 'heir', member.id) }
      group.make_unique
      heirs = group.definition.entities.to_h { |entity| [Notes.read(entity, 'heir'), entity] }
      members.each { |member| succeed(member, heirs.fetch(member.id)) }
    end

    def succeed(member, heir)
      [member.entity, heir].each { |entity| Notes.write(entity, 'heir', nil) }
      member.entity = heir
      Identities.stamp(heir, member.id, member.parent)
    end

    def erase(records)
      definitions, drawn = records.partition { |record| record.kind == 'definition' }
      drawn.group_by(&:parent).each_value do |siblings|
        entities = siblings.map(&:entity).select(&:valid?)
        entities.each { |entity| unlock(entity) }
        entities[0].parent.entities.erase_entities(entities) unless entities.empty?
      end
      definitions.each { |record| @model.definitions.remove(record.entity) }
    end

    def unlock(entity)
      entity.locked = false if Properties.native_keys(entity).include?('locked') && entity.locked?
    end

    def draw(parent, records)
      edges, faces = records.select { |record| @edit.new?(record.id) }.partition { |record| record.kind == 'edge' }
      return if edges.empty? && faces.empty?

      drawn = @operation.draw(context(parent), edges.map { |edge| edge.body['edge'] },
                              faces.map { |face| face.body['face']['loops'] })
      (edges + faces).zip(drawn.flatten) { |record, entity| @made[record.id] = entity }
    end

    def context(parent)
      @ledger.entities_of(parent, parent && entity(parent))
    end

    def entity(id)
      @edit.new?(id) ? (@made[id] ||= make(@edit[id])) : @ledger[id].entity
    end

    def make(record)
      case record.kind
      when 'definition' then @model.definitions.add(record.properties.fetch('name', 'Component'))
      when 'shape' then Solids.show(record.body, context(record.parent), @operation)
      when 'instance' then instantiate(entity(record.body['instance']), record)
      when 'foreign' then raise Refusal.new('unsupported_object_type', "only SketchUp can make entity #{record.id}")
      else make_group(record)
      end
    end

    # A body that SketchUp has no form for, such as a sketch, is an empty group with a note.
    def make_group(record)
      old = @ledger[record.id]
      return instantiate(old.entity.definition, record) if old&.kind == record.kind

      context(record.parent).add_group
    end

    def instantiate(definition, record)
      context(record.parent).add_instance(definition, Space.native_transformation(record.placement))
    end

    def dress(record)
      target = entity(record.id)
      unlock(target)
      @carried[record.id]&.give_to(target)
      Identities.stamp(target, record.id, record.parent)
      note_geometry(target, record)
      Properties.write(target, record.properties, @model)
    end

    def note_geometry(target, record)
      case record.kind
      when 'edge' then Notes.write(target, 'ends', record.body['edge'])
      when 'face' then Notes.write(target, 'edges', record.body['face']['edges'])
      when 'definition', 'foreign' then nil
      else place(target, record)
      end
    end

    def place(target, record)
      Notes.write(target, 'placement', record.placement)
      if record.kind == 'shape'
        Solids.place(target, (@edit.new?(record.id) ? record : @ledger[record.id]).body, record.placement)
      else
        target.transformation = Space.native_transformation(record.placement)
        Notes.write(target, 'body', record.body) unless %w[group instance].include?(record.kind)
      end
    end

    # SketchUp removes an empty group or definition when the operation commits.
    def keep_alive(record)
      return if record.nil? || %w[shape instance face edge].include?(record.kind)

      entities = context(record.id)
      markers, members = entities.partition { |entity| Notes.marker?(entity) }
      members.empty? ? markers.any? || Notes.add_marker(entities) : markers.each(&:erase!)
    end
  end
end
