# frozen_string_literal: true

require_relative 'desk'
require_relative 'files'
require_relative 'probes'

module Semloop
  # One method for each call of the protocol.
  class Host
    DESCRIPTOR = JSON.parse(File.read(File.join(Semloop.own_folder, 'descriptor.json'))).freeze
    CALLS = %w[bind scratch probe reset begin apply set_tables commit abort changes read scan shape tables
               open_document save_document export].freeze
    # What the engine asks to see that an abort worked.
    READ_BACK = %w[changes read shape].freeze

    # `folder` is for models that SketchUp must have in a file.
    def initialize(folder)
      @folder = folder
      @desk = Desk.new
    end

    def descriptor
      DESCRIPTOR.merge('host_version' => "SketchUp #{Sketchup.version}, Ruby #{RUBY_VERSION}")
    end

    def call(method, params)
      unless CALLS.include?(method)
        raise Refusal.new('unsupported_geometry_action',
                          "this bridge has no call #{method}")
      end

      @is_reading_back = method == 'abort' || (@is_reading_back && READ_BACK.include?(method))
      result = send("on_#{method}", params)
      result unless %w[scratch reset begin apply set_tables commit abort open_document].include?(method)
    end

    def in_transaction?
      @desk.bound&.in_transaction?
    end

    def reading_back?
      @is_reading_back
    end

    # Without the engine's verdict, an open transaction must not stand.
    def disconnect
      @is_reading_back = false
      @desk.bound&.abort
    ensure
      @desk.close_scratch
    end

    private

    def document
      @desk.document
    end

    def scratch_document
      raise Refusal.new('invalid_argument', "this call is never made in a person's model") unless @desk.scratch?

      document
    end

    def on_bind(params)
      found = @desk.bind(params['document'])
      path = found.model.path
      { id: found.id, name: path.empty? ? 'Untitled' : found.model.title, path: (path unless path.empty?) }
    end

    def on_scratch(params)
      return @desk.close_scratch unless params['open']

      @desk.open_scratch
      on_reset(params)
    end

    def on_probe(_params)
      Probes.new(scratch_document).run
    ensure
      on_reset({}) if @desk.scratch?
    end

    # A new model has what its template has, so this is needed at the start too.
    def on_reset(_params)
      scratch = scratch_document
      scratch.abort
      scratch.transact('Empty') do
        scratch.apply(scratch.ledger.ids.map { |id| { 'op' => 'delete', 'id' => id } }, {})
        scratch.write_tables(scratch.tables.slice(:materials, :tags, :scenes).to_h do |kind, rows|
          [kind.to_s, rows.transform_values { nil }]
        end)
      end
      scratch.ledger.take_touched
    end

    def on_begin(params)
      if params['expires_at'] && Time.now.to_f > params['expires_at']
        raise Refusal.new('host_busy', 'the request had expired when SketchUp came to it, and was dropped')
      end

      document.start(params['label'])
    end

    def on_apply(params)
      document.apply(params['operations'], params['shapes'])
    end

    def on_set_tables(params)
      document.write_tables(params)
    end

    def on_commit(_params)
      document.commit
    end

    def on_abort(_params)
      @desk.bound&.abort
    end

    def on_changes(params)
      ledger = document.ledger(next_id: params['next_id'])
      present, absent = ledger.take_touched.partition { |id| ledger[id] }
      { present: present.map { |id| ledger[id].to_wire }, absent: absent }
    end

    def on_read(params)
      ledger = document.ledger
      params['ids'].filter_map { |id| ledger[id]&.to_wire }
    end

    def on_scan(params)
      ledger = document.ledger(next_id: params['next_id'], afresh: true)
      ledger.take_touched
      ledger.ids.map { |id| ledger[id].to_wire }
    end

    def on_shape(params)
      document.ledger[params['id']].body.facets
    end

    def on_tables(_params)
      document.tables
    end

    def on_open_document(params)
      return @desk.open(params.fetch('path')) unless @desk.scratch?

      FileUtils.mkdir_p(@folder, mode: 0o700)
      file = File.join(@folder, 'scratch.skp')
      @desk.replace_scratch(file) { File.binwrite(file, params['bytes'].unpack1('m')) }
    end

    def on_save_document(_params)
      Files.new(document).save(@folder)
    end

    def on_export(params)
      unless DESCRIPTOR['exports'].include?(params['format'])
        raise Refusal.new('invalid_argument', 'SketchUp writes no such format')
      end

      Files.new(document).export(params)
    end
  end
end
