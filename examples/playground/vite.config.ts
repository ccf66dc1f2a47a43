// The package is a link to a folder outside this one.
export default { server: { fs: { allow: ["../.."] } } };
