# frozen_string_literal: true

require_relative 'document'

module Semloop
  # Which model the bridge works in. On Windows SketchUp has one open at a time, so opening another closes a person's.
  class Desk
    def initialize
      @documents = []
    end

    def scratch?
      !@scratch.nil?
    end

    # The bound document, whether or not it can be worked in.
    def bound
      @scratch || @bound
    end

    # The bound document, if it can be worked in.
    def document
      bind(nil) unless bound
      return bound if bound.in_transaction?

      busy('the model that semloop works in has been closed') unless bound.open?
      busy('another model is in front of the one that semloop works in') unless Sketchup.active_model == bound.model
      # Its contents would be in world coordinates, and leaving it would split the operation.
      busy('a group or component is open for editing') if bound.model.active_path
      bound
    end

    def bind(id)
      @documents.select!(&:open?)
      @bound = @documents.find { |document| document.id == id } || active unless scratch?
      bound
    end

    def open(path)
      unless showing?(path)
        make_way(path)
        open_file(path)
      end
      @bound = active
    end

    def open_scratch
      return if scratch?

      person = active
      path = person.model.path
      make_way(path)
      @scratch = new_document
      @displaced = person.open? || path.empty? ? nil : path
    end

    # Makes the file that the block writes the scratch model.
    def replace_scratch(path)
      discard_scratch
      yield
      open_file(path)
      @scratch = active
    ensure
      @scratch = new_document unless @scratch.open?
    end

    def close_scratch
      return unless scratch?

      is_ours = @scratch.open?
      discard_scratch
      @scratch = @bound = nil
      open_file(@displaced) if @displaced && is_ours
    end

    private

    def busy(reason)
      raise Refusal.new('host_busy', reason, 'Nothing was changed. Put that right in SketchUp, and retry.')
    end

    def active
      model = Sketchup.active_model or busy('SketchUp has no model open')
      known = @documents.find { |document| document.open? && document.model == model }
      known || Document.new(model).tap { |document| @documents << document }
    end

    # A model stays marked as modified after a copy of it is saved. `path` is a file that may be such a copy.
    def make_way(path)
      return unless Sketchup.platform == :platform_win && active.model.modified?

      is_saved = [path, active.model.path].any? { |file| active.saved_in?(file) }
      is_saved ? active.model.close(true) : busy('the open model has unsaved changes')
    end

    # The scratch model is emptied and closed unsaved, so it must never be one that was there before.
    def new_document
      before = Sketchup.active_model && active
      Sketchup.file_new
      busy('SketchUp did not open a new model') if active == before || !active.model.path.empty?
      active
    end

    def discard_scratch
      @scratch.model.close(true) if @scratch.open?
    end

    def showing?(path)
      Sketchup.active_model && File.identical?(Sketchup.active_model.path, path)
    end

    def open_file(path)
      return if Sketchup.open_file(path, with_status: true) && showing?(path)

      raise Refusal.new('model_open_failed', 'SketchUp could not open the file')
    end
  end
end
