# frozen_string_literal: true

require 'fileutils'
require 'tmpdir'
require_relative 'base'

module Semloop
  # What SketchUp writes, as base64. The engine decides where it goes.
  class Files
    PICTURES = %w[png jpg].freeze
    # The exporters that can leave out all but the selection.
    SELECTIVE = %w[3ds dae fbx].freeze

    def initialize(document)
      @document = document
      @model = document.model
    end

    def save(folder)
      @document.write_notes
      written('skp', 'model_save_failed') { |file| copy(file, folder) && @document.note_copy(file) }
    end

    def export(request)
      format = request.fetch('format')
      written(format, 'model_export_failed') do |file|
        next picture(file, request) if PICTURES.include?(format)
        next @model.export(file, { show_summary: false }) if everything?(request['ids'])

        selecting(request['ids'], format) { @model.export(file, { show_summary: false, selectionset_only: true }) }
      end
    end

    private

    # SketchUp copies only a model that has a file, so an untitled one first gets one in `folder`.
    def copy(file, folder)
      FileUtils.mkdir_p(folder, mode: 0o700)
      return false if @model.path.empty? && !@model.save(File.join(folder, "untitled-#{Semloop.random_hex(4)}.skp"))

      @model.save_copy(file, Sketchup::Model::VERSION_2021)
    end

    def written(format, kind)
      Dir.mktmpdir('semloop') do |folder|
        file = File.join(folder, "model.#{format}")
        raise Refusal.new(kind, "SketchUp wrote no #{format} file") unless yield(file) && File.size?(file)

        [File.binread(file)].pack('m0')
      end
    end

    def picture(file, request)
      @model.active_view.write_image(filename: file, width: request['width'], height: request['height'],
                                     antialias: true)
    end

    # The engine does not name what has no faces to write.
    def everything?(ids)
      ledger = @document.ledger
      shown = ledger.members(nil).reject { |record| record.properties['hidden'] }
      ids.all? { |id| ledger[id].parent.nil? } &&
        (shown.select { |record| %w[shape group instance face].include?(record.kind) }.map(&:id) - ids).empty?
    end

    def selecting(ids, format)
      records = ids.map { |id| @document.ledger[id] }
      unless SELECTIVE.include?(format) && records.none?(&:parent)
        raise Refusal.new('invalid_argument', "SketchUp cannot write just these entities as #{format}",
                          "Leave out `targets`, or name top-level ones for any of #{SELECTIVE.join(', ')}.")
      end

      before = @model.selection.to_a
      select_only(records.map(&:entity))
      yield
    ensure
      select_only(before) if before
    end

    def select_only(entities)
      @model.selection.clear
      @model.selection.add(entities) unless entities.empty?
    end
  end
end
