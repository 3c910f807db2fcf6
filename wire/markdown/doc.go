// Package markdown converts between Seed's line-based markdown dialect and
// Hypermedia blocks.
//
// [Parse] and [Render] are the lossless pair used for documents: blocks that
// are rendered and parsed again keep their ids, types, text, links, attributes
// and styles. The exceptions are what the dialect has no place for: the ids and
// attributes of table cells, unknown annotation types, a Code style on a line
// break or a mention, and carriage returns that end a line of code.
//
// A [View] labels mentions and shows what is embedded, in a form that Parse skips.
//
// [PromptBlocks] and [PromptText] are the pair used for prompts. They keep every
// word a person wrote, and add no ids or escapes for a model to stumble on.
//
// Annotation offsets count code points. Unpaired markers, underscores inside
// words, backslashes before letters, and numbers that would not be written back as
// they stand are text. An image within text gives only its label.
//
// Conversion takes linear time, apart from sorting a block's styles, and input
// beyond [MaxSize], [MaxDepth] or [MaxBlocks] is refused.
package markdown
