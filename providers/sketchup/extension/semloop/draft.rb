# frozen_string_literal: true

require_relative 'boolean'
require_relative 'writer'

module Semloop
  # Works out what a batch of operations asks for, and only then has it written. They come in an order that SketchUp
  # could not follow: a face before its edges, or a member before its group.
  class Draft
    # `stored` has the geometry of the operations that restore.
    def initialize(ledger, operation, stored = {})
      @ledger = ledger
      @operation = operation
      @stored = stored
      @revived = {}
      @wanted = {}
    end

    def apply(steps)
      steps.each do |step|
        next combine(step) if step['op'] == 'combine'

        id = step['id'] || step['target'] || step.dig('facts', 'id')
        @wanted[id] = outcome(id, step)
      end
      write
    end

    private

    def write
      Writer.new(@ledger, @operation, @wanted).write
      @wanted = {}
    end

    def current(id)
      @wanted.fetch(id) { @ledger[id] } or raise Refusal.new('object_not_found', "SketchUp has no entity #{id}")
    end

    def outcome(id, step)
      case step['op']
      when 'create' then Record.new(id, nil, step['placement'], step['properties'], Shape.new(step['facets']))
      when 'put', 'restore' then from_facts(step['facts'])
      when 'set_properties' then current(id).with(properties: step['properties'])
      when 'delete' then nil
      else edited(id, movable(step['source'] || id), step)
      end
    end

    def edited(id, record, step)
      case step['op']
      when 'place', 'copy' then record.with(id: id, placement: step['placement'])
      when 'reparent' then record.with(parent: step['parent'], placement: step['placement'])
      when 'set_shape' then record.with(body: Shape.new(step['facets']))
      else raise Refusal.new('unsupported_geometry_action', "this bridge has no operation #{step['op']}")
      end
    end

    def movable(id)
      return current(id) unless current(id).kind == 'foreign'

      raise Refusal.new('unsupported_object_type', "entity #{id} can be moved or copied only in SketchUp")
    end

    def from_facts(facts)
      body = facts['body']
      body = revived(body['shape']) if body.is_a?(Hash) && body.key?('shape')
      Record.new(*facts.values_at('id', 'parent', 'placement', 'properties'), body)
    end

    def revived(shape)
      @revived[shape['key']] ||= Shape.new(@stored.fetch(shape['key']).merge('defect' => shape['defect']), shape['key'])
    end

    def combine(step)
      write
      target = current(step['target'])
      tools = step['tools'].map { |facets| Shape.new(facets) }
      Boolean.new(@operation).combine(target.body, step['operation'], tools) do |result|
        @wanted[target.id] = target.with(body: result)
        write
      end
    end
  end
end
