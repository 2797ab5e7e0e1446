"""Cards, chips, trees and the other views of tokens."""
