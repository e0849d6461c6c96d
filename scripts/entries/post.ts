import '../../src/post.js'
