// Package publish is what agents write to a Hypermedia site: the write verb on
// hm:// and ipfs://.
//
// A publication is a keyed effect. Preparing it reads the site, checks permission
// and signs blobs, and sends nothing. The blobs are stored with the call, and its
// files are pinned to it, so every attempt sends the same bytes, which a site
// stores once. The result is given only after reading the site back.
//
// Not for import outside this module.
package publish
