// Package ledger records durably which files have been delivered.
//
// The record is a bbolt database. Version 3 has these buckets and keys:
//
//	edgesched-agent
//	    version       "3"
//	    stream        the id of the stream used last
//	streams
//	    <stream id>
//	        folder       the watched folder's absolute path
//	        destination  what the uploader's Destination returned
//	        delivered
//	            <a file's path within the folder>  its last delivery
//	            <that path, a 0 byte, a SHA-256>   the delivery of an earlier version
//
// A delivery is these fields, big-endian:
//
//	8 bytes   the size
//	8 and 8   the modification time: seconds since 1970, and nanoseconds
//	8 and 8   the inode, and its change time in nanoseconds since 1970
//	          (on Windows, 0 and the creation time)
//	32        the original's SHA-256; zeros if it comes from version 1, and
//	          the file has not been read since
//	1         1 if the destination confirmed that it holds the original
//	any       nothing, or else the Go type of an operator whose output went instead, a 0 byte,
//	          and the path at the destination if that is not the file's own
//	4         the CRC-32 of the stream id, a slash, the key and the fields above
//
// Version 2 lacks earlier versions and the fields of any length. In version 1, a delivery is
// the size and the modification time in nanoseconds, in 8 bytes each. Such deliveries stay as
// they are in a database of version 3. testdata has a sample of each version.
//
// Records outlive their files, so that a folder which comes back is not sent again.
// Each page and record is checked at the start. Damage that passes can at most cause
// files to be sent again.
package ledger
