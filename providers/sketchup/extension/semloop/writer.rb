# frozen_string_literal: true

require_relative 'carried'
require_relative 'ledger'

module Semloop
  # Makes the model match some records. SketchUp cannot move an entity to another context or redraw a face in place, so
  # such an entity is made again under the same id.
  class Writer
    # `wanted` maps ids to records, or to nil for what must go.
    def initialize(ledger, operation, wanted)
      @ledger = ledger
      @operation = operation
      @model = ledger.model
      @wanted = wanted.reject { |id, record| record ? record.same?(ledger[id]) : ledger[id].nil? }
      @made = {}
    end

    def write
      @remade = remade
      contexts = (@wanted.values.compact + departing).map(&:parent).uniq
      contexts.each { |parent| unshare(parent) }
      drawings = (@wanted.values.compact + departing).select(&:loose?).map(&:parent).uniq
      rebuild
      (contexts + @wanted.keys).uniq.each { |id| keep_alive(id) }
      @ledger.refresh(written, drawings.select { |parent| parent.nil? || holds?(parent) })
    end

    private

    def rebuild
      loose, rigid = departing.partition(&:loose?)
      @carried = @remade.keys.to_h { |id| [id, Carried.new(@ledger[id], final(id))] }
      # An edge takes its faces with it, and two faces merge when the edge between them goes.
      %w[face edge].each { |kind| erase(loose.select { |record| record.kind == kind }) }
      @wanted.values.compact.select(&:loose?).group_by(&:parent).each { |parent, records| draw(parent, records) }
      @wanted.each { |id, record| entity(id) if record }
      erase(rigid)
      @wanted.each_value { |record| dress(record) if record }
    end

    def final(id)
      @wanted.fetch(id) { @ledger[id] }
    end

    def holds?(id)
      %w[group definition].include?(final(id)&.kind)
    end

    def written
      @wanted.to_h { |id, record| [id, record&.with(entity: entity(id))] }
    end

    # The ids whose entities cannot stay, with those that they take along.
    def remade
      ids = @wanted.keys.select { |id| @ledger[id] && !stays?(@ledger[id], @wanted[id]) }
      ids += ids.flat_map { |id| @wanted[id] && @wanted[id].kind != @ledger[id].kind ? @ledger.members(id).map(&:id) : [] }
      ids += faces_on(ids.map { |id| @ledger[id] }.select { |record| record.kind == 'edge' })
      ids.each { |id| @wanted[id] = final(id) }.to_h { |id| [id, true] }
    end

    def stays?(old, record)
      record && old.parent == record.parent && old.body == record.body
    end

    def faces_on(edges)
      edges.group_by(&:parent).flat_map do |parent, some|
        gone = some.to_h { |edge| [edge.id, true] }
        faces = @ledger.members(parent).select { |member| member.kind == 'face' }
        faces.select { |face| face.body['face']['edges'].any? { |id| gone[id] } }.map(&:id)
      end
    end

    # What must be erased, apart from what goes with its parent anyway.
    def departing
      @remade.keys.map { |id| @ledger[id] }.reject { |old| old.parent && !final(old.id) && !final(old.parent) }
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

    def new?(id)
      @remade[id] || @ledger[id].nil?
    end

    def draw(parent, records)
      edges, faces = records.select { |record| new?(record.id) }.partition { |record| record.kind == 'edge' }
      return if edges.empty? && faces.empty?

      drawn = @operation.draw(context(parent), edges.map { |edge| edge.body['edge'] },
                              faces.map { |face| face.body['face']['loops'] })
      (edges + faces).zip(drawn.flatten) { |record, entity| @made[record.id] = entity }
    end

    def context(parent)
      @ledger.entities_of(parent, parent && entity(parent))
    end

    def entity(id)
      new?(id) ? (@made[id] ||= make(final(id))) : @ledger[id].entity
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
      return Solids.place(target, new?(record.id) ? record.body : @ledger[record.id].body, record.placement) if record.kind == 'shape'

      target.transformation = Space.native_transformation(record.placement)
      Notes.write(target, 'body', record.body) unless %w[group instance].include?(record.kind)
    end

    # SketchUp removes an empty group or definition when the operation commits.
    def keep_alive(id)
      record = id && final(id)
      return if record.nil? || %w[shape instance face edge foreign].include?(record.kind)

      entities = context(id)
      markers = entities.select { |entity| Notes.marker?(entity) }
      return Notes.add_marker(entities) if entities.length.zero?

      markers.each(&:erase!) if entities.length > markers.size && !shared?(record)
    end

    def shared?(record)
      record.kind == 'group' && !entity(record.id).definition.instances.one?
    end
  end
end
