# frozen_string_literal: true

# The list in api.txt.
module Api
  # `owner` is a class or module, and `kind` is `#` or `.`. A constant has only `text`.
  Member = Struct.new(:text, :owner, :kind, :name, :arguments, :keywords, :release)

  def self.members
    lines = File.readlines(File.join(__dir__, 'api.txt'), chomp: true).grep_v(/\A#/)
    lines.map do |line|
      text, call, release = line.split
      next Member.new(text) unless call

      count, *keywords = call.split(',')
      Member.new(text, *text.partition(/[#.]/), count.to_i, keywords.map { |word| word.chomp(':').to_sym }, release)
    end
  end
end
