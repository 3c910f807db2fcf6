// Package hypermedia makes and reads the data of Seed Hypermedia, offline.
//
//   - [ID] and [RecordID] are addresses.
//   - [Sign] turns a [Payload], such as a [Change], a [Ref] or a [Comment], into a
//     [Blob], and [Verify] turns it back.
//   - [Diff] gives the ops that create or update a document, and [Apply] runs them.
//   - [SplitFile] cuts a file into UnixFS blobs.
//
// Documents are the trees of package markdown, which converts them to and from
// text. Package site reads from and publishes to a site.
package hypermedia
