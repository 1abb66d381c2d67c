# frozen_string_literal: true

require_relative 'base'
require_relative 'space'

module Semloop
  # Scenes and the camera. SketchUp's undo does not cover them, so they are put back by hand, and then read again.
  # A scene holds more than could be put back, so one is erased only at the commit.
  class Views
    FIELDS_OF_VIEW = (1.0..120.0).freeze
    # The engine has no parallel projection.
    FIELD_OF_PARALLEL_VIEW = 35.0
    # A copy of a camera, which in SketchUp is a live object.
    Shot = Struct.new(:eye, :target, :up, :perspective, :extent, :aspect_ratio)

    def initialize(model)
      @model = model
      forget
    end

    def read
      scenes = @model.pages.select { |page| page.use_camera? && !@leaving.include?(page.name) }
      { scenes: scenes.to_h { |page| [page.name, row_of(page.camera)] }, camera: row_of(view.camera) }
    end

    def write(rows)
      rows.fetch('scenes', {}).each { |name, row| row ? write_scene(name, shot_for(row)) : @leaving << name }
      return unless rows['camera']

      @camera_before ||= shot_of(view.camera)
      look(shot_for(rows['camera']))
    end

    def commit
      @leaving.each { |name| put_scene(name, nil) }
      yield
      forget
    end

    # The block aborts the operation. It comes last, since a later SketchUp may record scenes in its undo list.
    def compensate
      begin
        @scenes_before.each { |name, shot| put_scene(name, shot) }
        look(@camera_before) if @camera_before
      ensure
        yield
      end
      raise Refusal.new('geometry_execution_failed', 'a scene or the camera could not be put back') unless back?
    ensure
      forget
    end

    private

    def view
      @model.active_view
    end

    def forget
      @camera_before = nil
      @scenes_before = {}
      @leaving = []
    end

    def back?
      pairs = @scenes_before.map { |name, shot| [shot, scene(name)] }
      pairs << [@camera_before, shot_of(view.camera)] if @camera_before
      pairs.all? { |wanted, found| wanted && found ? alike?(wanted, found) : wanted == found }
    end

    def alike?(one, two)
      one.perspective == two.perspective &&
        one.to_a.flatten.grep(Float).zip(two.to_a.flatten.grep(Float)).all? { |a, b| (a - b).abs <= 1e-6 * (1 + a.abs) }
    end

    def scene(name)
      page = @model.pages[name]
      shot_of(page.camera) if page
    end

    def write_scene(name, shot)
      if @model.pages[name]&.use_camera? == false
        raise Refusal.new('already_exists', "SketchUp has a scene named #{name.inspect}, which saves no camera")
      end

      @scenes_before[name] = scene(name) unless @scenes_before.key?(name)
      @leaving.delete(name)
      put_scene(name, shot)
    end

    # A scene takes its camera from the view.
    def put_scene(name, shot)
      page = @model.pages[name]
      return page && @model.pages.erase(page) unless shot

      before = shot_of(view.camera)
      begin
        look(shot)
        page ? page.update(PAGE_USE_CAMERA) : @model.pages.add(name, PAGE_USE_CAMERA)
      ensure
        look(before)
      end
    end

    def shot_for(row)
      unless FIELDS_OF_VIEW.cover?(row['fov'])
        raise Refusal.new('invalid_argument', "SketchUp's field of view runs from 1 to 120 degrees")
      end

      Shot.new(*row.values_at('eye', 'target', 'up'), true, row['fov'].to_f, 0.0)
    end

    def shot_of(camera)
      Shot.new(Space.millimetres(camera.eye), Space.millimetres(camera.target), camera.up.to_a, camera.perspective?,
               (camera.perspective? ? camera.fov : camera.height).to_f, camera.aspect_ratio)
    end

    def look(shot)
      camera = Sketchup::Camera.new(Space.native_point(shot.eye), Space.native_point(shot.target),
                                    Geom::Vector3d.new(*shot.up), shot.perspective)
      camera.aspect_ratio = shot.aspect_ratio
      shot.perspective ? camera.fov = shot.extent : camera.height = shot.extent
      view.camera = camera
    end

    def row_of(camera)
      shot = shot_of(camera)
      { eye: Space.tidy(shot.eye), target: Space.tidy(shot.target), up: shot.up, fov: vertical_field(camera) }
    end

    def vertical_field(camera)
      return FIELD_OF_PARALLEL_VIEW unless camera.perspective?
      return camera.fov if camera.fov_is_height?

      ratio = camera.aspect_ratio.zero? ? view.vpwidth.fdiv(view.vpheight) : camera.aspect_ratio
      Math.atan(Math.tan(camera.fov * Math::PI / 360) / ratio) * 360 / Math::PI
    end
  end
end
